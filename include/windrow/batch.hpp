#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <type_traits>
#include <vector>
#include <windrow/array.hpp>
#include <windrow/kernel.hpp>

namespace windrow {

namespace detail {
struct Command;
}  // namespace detail

/// How much work a dispatch does. Make one with workgroups(), threads() or indirect().
class DispatchSize {
private:
    friend struct detail::GpuAccess;
    DispatchSize() = default;

    std::array<std::int64_t, 3> extent_{};
    bool counts_threads_ = false;
    Array indirect_;
};

/// A size of zero does nothing. A negative one, or one past the device's limit, is an error.
DispatchSize workgroups(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1);
/// Rounded up to whole workgroups, so the kernel must test its own bounds.
DispatchSize threads(std::int64_t x, std::int64_t y = 1, std::int64_t z = 1);
/// Workgroup counts from a u32 array of three elements, read on the device when the command runs.
/// If one is past the device's limit, the command does nothing.
DispatchSize indirect(const Array& counts);

/// A copy of a struct for a kernel's `var<uniform>`, which it must match in layout.
class Params {
public:
    Params() = default;
    explicit Params(std::span<const std::byte> bytes) : bytes_(bytes.begin(), bytes.end()) {}

    template <class T>
        requires(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                 !std::is_convertible_v<T, std::span<const std::byte>> &&
                 !std::is_convertible_v<const T&, std::string_view>)
    Params(const T& value) : Params(std::as_bytes(std::span(&value, 1))) {}

    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

private:
    std::vector<std::byte> bytes_;
};

struct Timing {
    std::string label;
    double seconds = 0;
};

/// Commands that run in order. They share a pass and a submit, unless there are so many, or their
/// arrays are so large, that one submit might run too long. Use it from one thread at a time.
class Batch {
public:
    /// The label names the batch in errors and in GPU debuggers.
    explicit Batch(const Device& device, std::string label = {});
    Batch(Batch&&) noexcept;
    Batch& operator=(Batch&&) noexcept;
    ~Batch();

    /// Adds a command, and keeps its arrays alive until the batch is submitted.
    ///
    /// `arrays` has one array or slice for each `var<storage>` that the entry point uses, or else
    /// for each that the source declares, in order of group and then binding. An array whose count
    /// is on the device is bound up to its capacity. WebGPU cannot bind a slice that is not
    /// aligned, nor one allocation for both `read` and `read_write`: those work, at the cost of a
    /// copy.
    ///
    /// A bad command throws, and fails the whole batch: submit() then throws too, and nothing runs.
    Batch& dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                    const Params& params = {}, std::string label = {});

    /// Queues the commands and returns at once. The batch is then empty, and can be filled again.
    void submit();

    /// Submits, waits, and returns each command's time on the GPU. Each gets a pass of its own for
    /// that, which adds a few microseconds. Needs DeviceInfo::timestamps.
    std::vector<Timing> submit_timed();

private:
    friend struct detail::GpuAccess;
    Device device_;
    std::string label_;
    std::vector<detail::Command> commands_;
    std::exception_ptr failure_;
};

/// A batch of one command.
void dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
              const Params& params = {}, std::string label = {});

}  // namespace windrow
