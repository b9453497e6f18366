#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>
#include <windrow/batch.hpp>

#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {

class Queue;

/// The one way from an operation to a GPU. Its public function makes a recorder, and hands it to
/// the functions that list the dispatches.
///
/// A command has its place in the device's queue as soon as it is recorded. So its arrays may be
/// dropped at once, and reads, writes and other operations in between see what they should. The
/// queue decides when to submit, as the recorder ends or when a submit is full.
///
/// One may be made for a CPU device, so that twins can share a signature, but it takes no commands.
class Recorder {
public:
    /// `operation` starts error messages, and must outlive the recorder.
    Recorder(Device device, std::string_view operation);
    Recorder(const Recorder&) = delete;
    Recorder& operator=(const Recorder&) = delete;
    ~Recorder();

    [[nodiscard]] const Device& device() const { return device_; }
    [[nodiscard]] std::string_view operation() const { return operation_; }

    /// Arrays and parameters are as in Batch::dispatch(). A kernel is taken to run as long as
    /// moving its arrays takes; one that computes much gives its `seconds` on an H100.
    void dispatch(const Kernel& kernel, std::vector<Array> arrays, const DispatchSize& size,
                  const Params& params = {}, std::optional<double> seconds = {});

    /// The same for at least so many workgroups, as by spread().
    void dispatch(const Kernel& kernel, std::vector<Array> arrays, std::int64_t workgroups,
                  const Params& params = {}, std::optional<double> seconds = {});

    void clear(const Array& array);
    /// Between arrays of as many bytes, in different allocations.
    void copy(const Array& source, const Array& destination);

    /// Throws ErrorCode::limit_exceeded, naming the limit, if one binding cannot hold `bytes`.
    void require_fits_binding(std::int64_t bytes) const;

private:
    Device device_;
    std::string_view operation_;
    Queue* queue_ = nullptr;  ///< Null on a CPU device.
};

}  // namespace windrow::detail::gpu
