#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>
#include <windrow/kernel.hpp>
#include <windrow/model.hpp>
#include <windrow/regions.hpp>

#include "platform/javascript.hpp"

// One call from JavaScript: its arguments as C++ values, and its results as those of
// module/messages.ts.
namespace windrow::web {

/// What stays here between calls. An image is kept as its samples, and superpixels stand for their
/// labels too.
using Kept = std::variant<Array, Superpixels, Model, Kernel>;

class Call;

/// A JavaScript value that knows what to call itself in an error. Each conversion checks it.
class Value {
public:
    Value(const Call& call, val value, std::string name)
        : call_(&call), value_(std::move(value)), name_(std::move(name)) {}

    [[nodiscard]] bool is_given() const { return !value_.isUndefined() && !value_.isNull(); }
    [[nodiscard]] bool is_number() const { return value_.isNumber(); }
    [[nodiscard]] bool is_list() const { return value_.isArray(); }

    [[nodiscard]] bool flag() const;
    [[nodiscard]] double number() const;
    [[nodiscard]] std::int64_t integer() const;
    [[nodiscard]] std::string text() const;
    /// The position of the text among `names`, which are separated by spaces.
    [[nodiscard]] int choice(std::string_view names) const;
    [[nodiscard]] DType dtype() const;
    [[nodiscard]] Shape shape() const;
    [[nodiscard]] std::array<std::uint8_t, 4> color() const;
    [[nodiscard]] std::vector<Value> items() const;
    [[nodiscard]] std::vector<std::string> keys() const;
    [[nodiscard]] Value member(const std::string& key) const;

    /// The ArrayBuffer that the page sent for a typed array or a buffer.
    [[nodiscard]] val bytes() const;
    /// Whether it came as a picture, rather than as an array.
    [[nodiscard]] bool is_picture() const;
    /// These three are on the call's device.
    [[nodiscard]] Array array() const;
    [[nodiscard]] Image image() const;
    [[nodiscard]] Regions regions() const;
    /// A kept array, on whichever device holds it.
    [[nodiscard]] Array kept_array() const;

    template <class T>
    [[nodiscard]] T kept(std::string_view expected) const {
        const T* const found = std::get_if<T>(find_kept());
        if (found == nullptr) {
            refuse(expected);
        }
        return *found;
    }

    [[noreturn]] void refuse(std::string_view expected) const;

private:
    [[nodiscard]] bool is(const char* wire) const;
    [[nodiscard]] const Kept* find_kept() const;

    const Call* call_;
    val value_;
    std::string name_;
};

void convert(const Value& value, bool& out);
void convert(const Value& value, int& out);
void convert(const Value& value, std::int64_t& out);
void convert(const Value& value, double& out);
void convert(const Value& value, std::string& out);
void convert(const Value& value, DType& out);
void convert(const Value& value, ValueRange& out);
void convert(const Value& value, Array& out);
void convert(const Value& value, Superpixels& out);

template <class T>
void convert(const Value& value, std::vector<T>& out) {
    for (const Value& item : value.items()) {
        convert(item, out.emplace_back());
    }
}

template <class T>
void convert(const Value& value, std::optional<T>& out) {
    convert(value, out.emplace());
}

/// Reads an object into the members of a struct. Those that it lacks keep their defaults.
class Options {
public:
    Options(Value given, std::string operation)
        : given_(std::move(given)), operation_(std::move(operation)) {}

    Value take(const char* name);

    template <class T>
    Options& operator()(const char* name, T& member) {
        if (const Value value = take(name); value.is_given()) {
            convert(value, member);
        }
        return *this;
    }

    /// `names` has the enumeration's, in its order.
    template <class Enum>
    Options& operator()(const char* name, Enum& member, std::string_view names) {
        if (const Value value = take(name); value.is_given()) {
            member = static_cast<Enum>(value.choice(names));
        }
        return *this;
    }

    /// Refuses whatever was not read.
    void finish() const;

private:
    Value given_;
    std::string operation_;
    std::vector<std::string> known_;
};

class Call {
public:
    Call(val request, Device device);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    /// Unless the call was committed, frees what it kept.
    ~Call();

    [[nodiscard]] const std::string& operation() const { return operation_; }
    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] Value argument(int index, const char* name) const;
    [[nodiscard]] Options options() const;
    void progress(std::int64_t done, std::int64_t total) const;
    /// For the user's eyes, in the report of the run.
    void note(const std::vector<std::string>& notes) { request_.set("notes", list(notes)); }

    /// These are read, unless the caller asked to keep results. A null array gives undefined.
    val result(const Array& array);
    val result(const Image& image);
    val result(const Superpixels& superpixels);
    val result(const Regions& regions);

    /// `about` becomes the members of the page's handle.
    val keep(Kept kept, const val& about);
    void commit() { uncommitted_.clear(); }

    static void free(int id);

private:
    val samples(const Array& array, Kept kept, bool is_picture);

    val request_;
    std::string operation_;
    Device device_;
    std::vector<int> uncommitted_;
};

/// The word at this position of `names`, which are separated by spaces.
std::string name_at(std::string_view names, int position);

using Operations = std::map<std::string_view, val (*)(Call&)>;

void add_compute_operations(Operations& operations);
void add_vision_operations(Operations& operations);
void add_model_operations(Operations& operations);

}  // namespace windrow::web
