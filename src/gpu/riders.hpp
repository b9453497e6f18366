#pragma once

#include "gpu/commands.hpp"

// WebGPU has one queue, on which a copy and a kernel take turns. But dispatches with no barrier
// between them run side by side, and wgpu puts the barriers for a buffer's first use in a pass
// ahead of the pass. So a transfer is cut into pieces, and each is copied by a small kernel that
// opens a pass for one of an operation's long ones: it rides along.
namespace windrow::detail::gpu {

/// What is left of a transfer between a staging buffer and an array.
struct Rider {
    std::shared_ptr<StagingBuffer> staging;
    bool is_upload = false;
    Range from;
    Range to;
    std::uint64_t whole_bytes = to.bytes;

    [[nodiscard]] const Buffer& array_buffer() const { return *(is_upload ? to : from).buffer; }
};

/// Transfers that are put off, so as to run beside later kernels. Each call appends to `commands`
/// what has to run, or can run, at this point. The queue's lock guards it.
class Riders {
public:
    /// Whether riding could pay for these bytes, and they can be bound.
    static bool suit(const Array& array);
    static std::shared_ptr<const Pipeline> carrier(const Device& device);

    [[nodiscard]] bool empty() const { return riders_.empty(); }

    /// A frame is the dispatches between two large reads. The next is taken to be like the last.
    [[nodiscard]] bool frame_has_begun() const { return frame_has_begun_; }
    /// Returns whether one had begun.
    bool end_frame();

    void add(Rider rider, std::shared_ptr<const Pipeline> carrier, std::vector<Command>& commands);
    /// The rest of each transfer that `next` depends on, and pieces of others to run beside it.
    void precede(const Command& next, std::vector<Command>& commands);
    /// The rest of each transfer from or to `buffer`.
    void finish(const Buffer& buffer, std::vector<Command>& commands);
    void finish_all(std::vector<Command>& commands);

private:
    void finish_if(const std::function<bool(const Rider&)>& is_due, std::vector<Command>& commands);
    /// Takes about `bytes` off a transfer, as a dispatch.
    Command piece(Rider& rider, std::uint64_t bytes) const;

    std::vector<Rider> riders_;  ///< Oldest first.
    std::shared_ptr<const Pipeline> carrier_;
    bool frame_has_begun_ = false;
    // The estimates of the kernels that can be ridden with, in this frame and the last.
    double ride_seconds_ = 0;
    double last_ride_seconds_ = 0;
};

}  // namespace windrow::detail::gpu
