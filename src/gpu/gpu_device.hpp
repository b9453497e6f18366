#pragma once

#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <windrow/batch.hpp>

#include "core/access.hpp"
#include "gpu/handles.hpp"

namespace windrow::detail::gpu {

/// WebGPU copies, clears and binds whole 4-byte words only.
inline constexpr std::int64_t word_bytes = 4;

/// A number that no other buffer or layout ever has, unlike an address.
std::uint64_t unique_id();

struct GpuBlock : Block {
    ~GpuBlock() override;

    BufferHandle buffer;
    std::uint64_t id = unique_id();
    bool adopted = false;  ///< An application owns the buffer, and may destroy it at any time.
    /// Set when the block dies, since cached bind groups would keep its memory alive.
    std::shared_ptr<std::atomic<bool>> bind_groups_stale;
};

inline const GpuBlock& block_of(const Array& array) {
    return static_cast<const GpuBlock&>(*Access::state(array).block);
}

/// The buffer, to use in a command. Throws if it is an application's and has been destroyed, which
/// wgpu would notice only at the submit, by aborting.
WGPUBuffer live_buffer(const Array& array);

/// Whether an array starts on a word, and rounding its size up to words touches nobody's bytes.
bool is_word_aligned(const Array& array);

/// Throws unless `text` is UTF-8 with no zero byte. wgpu-native takes that on trust.
void require_text(std::string_view what, std::string_view text);

/// The adapter's description, with `limits` and the features that `has` confirms.
DeviceInfo describe(WGPUAdapter adapter, const WGPULimits& limits,
                    const std::function<bool(WGPUFeatureName)>& has);

class StagingBlock;
struct Held;

class GpuDevice final : public DeviceState {
public:
    /// Opens the adapter, with these limits.
    GpuDevice(WGPUAdapter adapter, const WGPULimits& limits, bool allow_subgroups);
    /// Shares an application's device.
    GpuDevice(WGPUAdapter adapter, WGPUDevice device);
    ~GpuDevice() override;

    std::shared_ptr<Block> allocate(std::int64_t bytes) override;
    void wait() override;
    void release_memory() override;
    void clear(const Array& array) override;
    void write(const Array& array, const ByteSource& source) override;
    void read(const Array& array, std::byte* destination) override;
    std::shared_ptr<HostBuffer> start_read(const Array& array) override;
    std::shared_ptr<UploadBuffer> make_upload_buffer(const Device& self,
                                                     std::int64_t bytes) override;

    std::shared_ptr<StagingBlock> allocate_staging(std::int64_t bytes, WGPUMapMode mode);

    [[nodiscard]] WGPUDevice handle() const { return device_.get(); }
    [[nodiscard]] WGPUQueue queue() const { return queue_.get(); }
    [[nodiscard]] bool is_adopted() const { return adopted_; }

    /// Throws if the device is lost, or was inherited through fork(). Using it then would abort.
    void require_usable() const;

    /// Runs WebGPU calls, and throws the first error that they raise, under `code` unless it is a
    /// lack of memory or a lost device.
    void checked(ErrorCode code, std::string_view context, const std::function<void()>& calls);

    /// Submits the held commands and then what `record` encodes, unless WebGPU finds it invalid.
    /// `record` runs under the queue's lock, so its queue writes reach this submit and no other.
    WGPUSubmissionIndex submit(const std::string& label,
                               const std::function<void(WGPUCommandEncoder)>& record,
                               ErrorCode code = ErrorCode::internal);
    /// Submits the held commands, if there are any. A write to the queue would overtake them, so
    /// this comes first, under the same hold of the queue's lock.
    void submit_held();

    /// Whether somebody has waited for the last submit. Needs the queue's lock.
    [[nodiscard]] bool is_known_idle() const { return last_waited_for_ == last_submit_; }

    /// Lets finished work call its callbacks.
    void poll();
    /// Waits for a submit, whose end a callback shows through `done`.
    void wait_for(WGPUSubmissionIndex index, const std::function<bool()>& done);

    std::int64_t params_alignment = 0;
    std::int64_t max_params_bytes = 0;
    Countdown injected_destruction;
    Countdown injected_loss_report;

    struct {
        std::mutex mutex;
        std::unordered_map<std::string, std::shared_future<std::shared_ptr<const Pipeline>>> by_key;
    } pipelines;

    /// Guards the queue, and the four members below.
    std::recursive_mutex queue_mutex;
    std::unique_ptr<Held> held;
    std::map<std::vector<std::uint64_t>, BindGroupHandle> bind_groups;
    struct {
        std::shared_ptr<GpuBlock> block;
        std::int64_t used = 0;
        std::map<std::vector<std::byte>, std::uint32_t> offsets;
    } params;
    std::optional<std::vector<Timing>> profile;

    std::unique_ptr<GpuBlock> make_block(std::int64_t size);
    std::shared_ptr<std::atomic<bool>> bind_groups_stale = std::make_shared<std::atomic<bool>>();

private:
    void finish_setup(WGPUAdapter adapter);
    BufferHandle make_buffer(std::int64_t size, WGPUBufferUsage usage);
    std::shared_ptr<Block> acquire_within_limit(Pool& pool, std::int64_t bytes,
                                                const Pool::Factory& make);

    int generation_ = process_generation();
    bool adopted_ = false;
    DeviceHandle device_;
    QueueHandle queue_;
    WGPUSubmissionIndex last_submit_ = 0;
    std::atomic<WGPUSubmissionIndex> last_waited_for_{0};
    int unsubmitted_writes_ = 0;
    std::shared_ptr<Pool> arrays_ = std::make_shared<Pool>(memory);
    std::shared_ptr<Pool> uploads_ = std::make_shared<Pool>(memory, Pool::Reuse::oldest);
    std::shared_ptr<Pool> readbacks_ = std::make_shared<Pool>(memory, Pool::Reuse::oldest);
};

/// Throws if the device is a CPU.
GpuDevice& gpu_of(const Device& device, std::string_view operation = "kernel");

/// A software adapter compiles a shader as it first runs it, on a thread of its own, and crashes if
/// the process exits meanwhile. So a thread that gives one work waits for that before it ends.
void finish_before_exit(const Device& device);

}  // namespace windrow::detail::gpu
