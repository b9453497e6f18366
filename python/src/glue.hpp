#pragma once

#include <nanobind/nanobind.h>

#include <array>
#include <chrono>
#include <limits>
#include <optional>
#include <type_traits>
#include <vector>
#include <windrow/image.hpp>
#include <windrow/primitives.hpp>

#include "core/interrupt.hpp"

// windrow._core is private, and takes only handles, numbers and dense host memory. The Python files
// beside it hold the public names, defaults, docstrings and conversions.
namespace windrow::python {

namespace nb = nanobind;

void bind_devices(nb::module_& module);
void bind_memory(nb::module_& module);
void bind_compute(nb::module_& module);
void bind_vision(nb::module_& module);
void bind_drawing(nb::module_& module);

/// While it lives, other Python threads run, and Ctrl-C stops the library's long operations.
class Unlocked {
public:
    Unlocked();
    Unlocked(const Unlocked&) = delete;
    Unlocked& operator=(const Unlocked&) = delete;
    ~Unlocked();

    /// Calls Python from the thread that made this object.
    template <class Function>
    auto call_python(const Function& function) {
        const Relocked relocked(*this);
        return function();
    }

private:
    struct Relocked {
        explicit Relocked(Unlocked& outer);
        ~Relocked();
        Unlocked& outer;
        /// A check for signals would wait for the GIL that this thread holds.
        detail::InterruptScope no_checks{[] {}};
    };

    void check_signals();

    detail::InterruptScope interrupts_;
    std::chrono::steady_clock::time_point next_check_;
    PyThreadState* thread_;
};

using Unlock = nb::call_guard<Unlocked>;

/// Calls a function of the library. Its arguments are converted first, while Python is still held.
template <class Result, class... Parameters>
Result unlocked(Result (*function)(Parameters...), std::type_identity_t<Parameters>... arguments) {
    const Unlocked scope;
    return function(arguments...);
}

/// One keyword argument. It converts to the type that it is given to, or raises an error that names
/// the operation and the keyword. Python passes a member of an enum as its position.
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
            return static_cast<bool>(nb::bool_(value_));
        } else if constexpr (std::is_enum_v<T>) {
            return static_cast<T>(as<int>());
        } else if constexpr (std::is_integral_v<T>) {
            return static_cast<T>(
                integer(std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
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
    [[nodiscard]] std::int64_t integer(std::int64_t least, std::int64_t greatest) const;
    [[nodiscard]] double real() const;
    [[noreturn]] void refuse(const std::string& accepted) const;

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
    module.def(
        name, [name, body](const nb::kwargs& keywords) { return body(Arguments{name, keywords}); });
}

}  // namespace windrow::python
