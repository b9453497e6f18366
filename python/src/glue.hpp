#pragma once

#include <nanobind/nanobind.h>

#include <limits>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

#include "enum_names.hpp"
#include "gil.hpp"
#include "jobs/costs.hpp"
#include "topics.hpp"

// What a binding is made of: functions that take keywords, and the conversion of each.
namespace windrow::python {

/// windrow._errors
nb::module_ errors();
void set_error(const nb::object& error);

/// A member of an enum crosses as its name, in both directions.
template <class Enum>
nb::str python_name(Enum member) {
    const std::string_view name = member_names<Enum>.at(static_cast<std::size_t>(member));
    return nb::str(name.data(), name.size());
}

/// Two numbers, or None.
nb::object python_range(const std::optional<ValueRange>& range);

/// One keyword argument. It converts to the type that it is given to, or raises an error that names
/// the operation and the keyword.
class Argument {
public:
    Argument(const char* operation, const char* name, nb::handle value)
        : operation_(operation), name_(name), value_(nb::borrow(value)) {}

    template <class T>
    operator T() const {
        return as<std::remove_cv_t<T>>();
    }

    template <class T>
    [[nodiscard]] T as() const {
        if constexpr (std::is_same_v<T, bool>) {
            return truth();
        } else if constexpr (std::is_enum_v<T>) {
            const std::optional<T> member = member_called<T>(text());
            if (!member) {
                refuse("the name of one of its choices");
            }
            return *member;
        } else if constexpr (std::is_integral_v<T>) {
            using Limits = std::numeric_limits<T>;
            static_assert(std::in_range<std::int64_t>(Limits::max()), "read it as std::int64_t");
            return static_cast<T>(integer(Limits::min(), Limits::max()));
        } else if constexpr (std::is_floating_point_v<T>) {
            return real();
        } else if constexpr (std::is_default_constructible_v<T>) {
            return is_none() ? T{} : nb::cast<T>(value_);
        } else {
            return nb::cast<T>(value_);
        }
    }

    /// The items of a sequence, which must be `length` long unless that is 0.
    [[nodiscard]] std::vector<Argument> items(std::size_t length = 0) const;
    [[nodiscard]] Argument member(const char* name) const;

    template <class T>
    [[nodiscard]] std::vector<T> list() const {
        std::vector<T> values;
        for (const Argument& item : items()) {
            values.push_back(item.as<T>());
        }
        return values;
    }

    /// From two numbers, or nothing for None.
    [[nodiscard]] std::optional<ValueRange> range() const;
    [[nodiscard]] std::string text() const;
    [[nodiscard]] bool is_none() const { return value_.is_none(); }
    [[nodiscard]] nb::handle object() const { return value_; }

private:
    [[nodiscard]] bool truth() const;
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t greatest) const;
    [[nodiscard]] double real() const;
    [[noreturn]] void refuse(const std::string& accepted) const;
    [[noreturn]] void refuse_magnitude() const;

    const char* operation_;
    const char* name_;
    nb::object value_;
};

/// The keyword arguments of a call. One that is left out is None.
struct Arguments {
    Argument operator[](const char* name) const;

    const char* operation;
    nb::handle keywords;
};

/// Adds a function that takes only keywords.
template <class Body>
void define(nb::module_& module, const char* name, Body body) {
    module.def(name, [name, body](const nb::kwargs& keywords) {
        return exit_safely([&] { return body(Arguments{name, keywords}); });
    });
}

/// Adds an operation that a GPU may finish sooner, transfers included. `cost` is from costs.hpp, or
/// a function that gives one from the options. Any other stays on the CPU unless it is given a
/// device.
template <class Body, class Cost>
void define(nb::module_& module, const char* name, Body body, Cost cost) {
    define(module, name, body);
    const auto workload = [name, cost](std::int64_t elements, std::int64_t input_bytes,
                                       const nb::kwargs& keywords) {
        detail::Cost each;
        if constexpr (std::is_same_v<Cost, detail::Cost>) {
            each = cost;
        } else {
            each = cost(Arguments{name, keywords});
        }
        const Workload work = detail::workload_of(each, elements, input_bytes);
        return nb::make_tuple(work.cpu_seconds, work.transfer_bytes);
    };
    module.attr("workloads")[name] = nb::cpp_function(workload);
}

}  // namespace windrow::python
