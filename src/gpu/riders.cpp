#include "gpu/riders.hpp"

#include <algorithm>
#include <utility>

#include "core/arithmetic.hpp"
#include "core/arrays.hpp"
#include "gpu/access.hpp"
#include "gpu/shaders.hpp"

namespace windrow::detail::gpu {
namespace {

// Tuned on an H200. A read from the host waits longer than one from the device, so uploads need
// more threads to fill the bus. Writes to the host that overfill it hold up every other kernel.
constexpr std::int64_t carrier_threads = 256;
constexpr std::uint32_t upload_workgroups = 48;
constexpr std::uint32_t readback_workgroups = 6;
// A transfer is spread over a frame, so that none of it is left to run alone. But it need go no
// slower than this, at which any piece ends before its kernel does.
constexpr double least_bytes_per_second = 12e9;
// A pass of its own costs a shorter kernel more than its piece saves.
constexpr double least_ride_seconds = 10e-6;
// Estimates are furthest below the truth for short kernels.
constexpr double unestimated_seconds = 25e-6;

constexpr std::int64_t least_riding_bytes = 1 << 20;
// One piece may be all of it, and must be no longer than any other dispatch.
constexpr std::int64_t most_riding_bytes = 256 << 20;
constexpr std::size_t most_riders = 4;
constexpr std::uint64_t vector_bytes = 16;
// A multiple of any device's alignment for bindings.
constexpr std::int64_t piece_step_bytes = 64 << 10;

/// Takes the first `bytes` off a transfer, as a copy.
Command cut(Rider& rider, std::uint64_t bytes) {
    Command copy{.kind = Command::Kind::copy, .ranges = {rider.from, rider.to}};
    for (Range& range : copy.ranges) {
        range.bytes = bytes;
    }
    for (Range* rest : {&rider.from, &rider.to}) {
        rest->offset += bytes;
        rest->bytes -= bytes;
    }
    if (rider.from.bytes == 0) {
        copy.completes = rider.staging;
    }
    return copy;
}

bool depends_on(const Command& command, const Rider& rider) {
    return rider.is_upload ? command.uses(rider.array_buffer())
                           : command.writes(rider.array_buffer());
}

bool is_done(const Rider& rider) { return rider.from.bytes == 0; }

}  // namespace

bool Riders::suit(const Array& array) {
    const DeviceLimits& allowed = limits(Access::state(array).device);
    const std::int64_t bytes = capacity_bytes(array);
    return bytes >= least_riding_bytes &&
           bytes <= std::min(most_riding_bytes, allowed.max_binding_bytes) &&
           Access::state(array).offset % allowed.slice_alignment_bytes == 0 &&
           !buffer_of(array)->adopted;
}

std::shared_ptr<const Pipeline> Riders::carrier(const Device& device) {
    return GpuAccess::pipeline(
        builtin(device, "gpu/carry.wgsl", "main", {{"THREADS", carrier_threads}}));
}

bool Riders::end_frame() {
    if (frame_has_begun_) {
        last_ride_seconds_ = std::exchange(ride_seconds_, 0);
    }
    return std::exchange(frame_has_begun_, false);
}

void Riders::add(Rider rider, std::shared_ptr<const Pipeline> carrier,
                 std::vector<Command>& commands) {
    carrier_ = std::move(carrier);
    finish(rider.array_buffer(), commands);
    if (riders_.size() == most_riders) {
        finish(*riders_.front().from.buffer, commands);
    }
    if (const std::uint64_t odd = rider.from.bytes % vector_bytes; odd != 0) {
        Command tail{.kind = Command::Kind::copy};
        for (Range* range : {&rider.from, &rider.to}) {
            range->bytes -= odd;
            tail.ranges.push_back({range->buffer, range->offset + range->bytes, odd});
        }
        commands.push_back(std::move(tail));
    }
    riders_.push_back(std::move(rider));
}

void Riders::precede(const Command& next, std::vector<Command>& commands) {
    if (!riders_.empty()) {
        finish_if([&](const Rider& rider) { return depends_on(next, rider); }, commands);
    }
    if (next.kind != Command::Kind::dispatch) {
        return;
    }
    frame_has_begun_ = true;
    if (next.indirect || next.seconds < least_ride_seconds) {
        return;
    }
    const double seconds = next.seconds + unestimated_seconds;
    ride_seconds_ += seconds;
    const double share = last_ride_seconds_ > 0 ? std::min(1.0, seconds / last_ride_seconds_) : 0;
    const std::size_t first = commands.size();
    for (const bool is_upload : {false, true}) {
        const auto rider = std::ranges::find(riders_, is_upload, &Rider::is_upload);
        if (rider != riders_.end()) {
            const double bytes = std::max(share * static_cast<double>(rider->whole_bytes),
                                          seconds * least_bytes_per_second);
            commands.push_back(piece(*rider, static_cast<std::uint64_t>(bytes)));
        }
    }
    if (commands.size() > first) {
        commands[first].starts_pass = true;
    }
    std::erase_if(riders_, is_done);
}

void Riders::finish(const Buffer& buffer, std::vector<Command>& commands) {
    finish_if(
        [&](const Rider& rider) {
            return rider.from.buffer.get() == &buffer || rider.to.buffer.get() == &buffer;
        },
        commands);
}

void Riders::finish_all(std::vector<Command>& commands) {
    finish_if([](const Rider&) { return true; }, commands);
}

void Riders::finish_if(const std::function<bool(const Rider&)>& is_due,
                       std::vector<Command>& commands) {
    for (Rider& rider : riders_) {
        if (is_due(rider)) {
            commands.push_back(cut(rider, rider.from.bytes));
        }
    }
    std::erase_if(riders_, is_done);
}

Command Riders::piece(Rider& rider, std::uint64_t bytes) const {
    const std::uint64_t whole_steps = round_up(static_cast<std::int64_t>(bytes), piece_step_bytes);
    Command command = cut(rider, std::min(whole_steps, rider.from.bytes));
    command.kind = Command::Kind::dispatch;
    command.pipeline = carrier_;
    command.workgroups = {rider.is_upload ? upload_workgroups : readback_workgroups, 1, 1};
    return command;
}

}  // namespace windrow::detail::gpu
