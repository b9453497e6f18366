// A Vulkan driver that is lavapipe, made as unforgiving as the GPUs that CI does not have. Its
// limits are WebGPU's defaults. It has no robust buffer access, so wgpu clamps an index that is out
// of range, as it does on Metal, and a write that lavapipe would drop hits the last element.
//
// To use it, set VK_DRIVER_FILES to strict_driver.json in the build folder. It also reads:
//
//   STRICT_DRIVER_DISCRETE   if set, it claims to be a discrete GPU, which `auto` may pick
//   STRICT_DRIVER_IDLE       if set, it skips dispatches, and so most of the cost of a new shader
//   STRICT_DRIVER_LOSES      "submit 3", "wait 3" or "allocation 3": that call of the process finds
//                            the device lost. "full 3": that submit finds no memory. "complaint 3":
//                            that submit prints a line, and works.
#include <dlfcn.h>
#include <vulkan/vk_icd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <sstream>
#include <string>
#include <string_view>

namespace {

template <class Function>
Function from_lavapipe(const char* name) {
    static void* const library = dlopen(LAVAPIPE, RTLD_NOW | RTLD_LOCAL);
    return reinterpret_cast<Function>(dlsym(library, name));
}

/// Lavapipe's own version of a function that `Wrapper` stands in for. All its devices share it.
template <auto Wrapper>
std::atomic<decltype(Wrapper)> inner;

void weaken(VkPhysicalDeviceProperties& properties) {
    if (std::getenv("STRICT_DRIVER_DISCRETE") != nullptr) {
        properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    }
    VkPhysicalDeviceLimits& limits = properties.limits;
    limits.maxBoundDescriptorSets = 4;
    limits.maxComputeSharedMemorySize = 16384;
    std::ranges::fill(limits.maxComputeWorkGroupCount, 65535);
    limits.maxComputeWorkGroupInvocations = 256;
    std::ranges::copy(std::initializer_list{256U, 256U, 64U}, limits.maxComputeWorkGroupSize);
    limits.maxPerStageDescriptorStorageBuffers = 8;
    limits.maxPerStageDescriptorUniformBuffers = 12;
    limits.maxStorageBufferRange = 128 << 20;
    limits.maxUniformBufferRange = 64 << 10;
    limits.minStorageBufferOffsetAlignment = 256;
    limits.minUniformBufferOffsetAlignment = 256;
}

void get_properties(VkPhysicalDevice adapter, VkPhysicalDeviceProperties* properties) {
    inner<get_properties>.load()(adapter, properties);
    weaken(*properties);
}

void get_properties2(VkPhysicalDevice adapter, VkPhysicalDeviceProperties2* properties) {
    inner<get_properties2>.load()(adapter, properties);
    weaken(properties->properties);
}

void get_features2(VkPhysicalDevice adapter, VkPhysicalDeviceFeatures2* features) {
    inner<get_features2>.load()(adapter, features);
    for (auto* link = static_cast<VkBaseOutStructure*>(features->pNext); link != nullptr;
         link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT) {
            reinterpret_cast<VkPhysicalDeviceRobustness2FeaturesEXT*>(link)->robustBufferAccess2 =
                VK_FALSE;
        }
    }
}

/// The call that STRICT_DRIVER_LOSES names, and the device that it befell.
class Fault {
public:
    Fault() {
        const char* setting = std::getenv("STRICT_DRIVER_LOSES");
        std::istringstream(setting != nullptr ? setting : "") >> call_ >> number_;
    }

    /// Counts a call, and tells if it is the one.
    bool strikes(std::string_view call) { return call == call_ && ++calls_ == number_; }

    /// `handle` is a device or its queue, which begin with the same pointer of the loader's.
    bool has_lost(void* handle, std::string_view call) {
        const void* const device = *static_cast<void**>(handle);
        if (strikes(call)) {
            lost_ = device;
        }
        return lost_ == device;
    }

    /// The next device may get the same address.
    void forget(void* handle) {
        const void* device = *static_cast<void**>(handle);
        lost_.compare_exchange_strong(device, nullptr);
    }

private:
    std::string call_;
    long number_ = 0;
    std::atomic<long> calls_ = 0;
    std::atomic<const void*> lost_ = nullptr;
};

Fault& fault() {
    static auto* const only = new Fault;  // Threads may call while the process exits.
    return *only;
}

// A real loss ends all work. Lavapipe's has to finish before its memory may be freed.
std::atomic<PFN_vkQueueWaitIdle> wait_until_idle;

VkResult submit(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
    if (fault().strikes("complaint")) {
        std::fputs("strict driver: a complaint\n", stderr);
    }
    if (fault().strikes("full")) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    if (fault().has_lost(queue, "submit")) {
        return VK_ERROR_DEVICE_LOST;
    }
    const VkResult result = inner<submit>.load()(queue, count, infos, fence);
    if (std::getenv("STRICT_DRIVER_LOSES") != nullptr) {
        wait_until_idle.load()(queue);
    }
    return result;
}

VkResult wait(VkDevice device, const VkSemaphoreWaitInfo* info, uint64_t timeout) {
    return fault().has_lost(device, "wait") ? VK_ERROR_DEVICE_LOST
                                            : inner<wait>.load()(device, info, timeout);
}

VkResult poll(VkDevice device, VkSemaphore semaphore, uint64_t* value) {
    return fault().has_lost(device, "wait") ? VK_ERROR_DEVICE_LOST
                                            : inner<poll>.load()(device, semaphore, value);
}

VkResult allocate(VkDevice device, const VkMemoryAllocateInfo* info,
                  const VkAllocationCallbacks* callbacks, VkDeviceMemory* memory) {
    return fault().has_lost(device, "allocation")
               ? VK_ERROR_DEVICE_LOST
               : inner<allocate>.load()(device, info, callbacks, memory);
}

void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    static const bool idle = std::getenv("STRICT_DRIVER_IDLE") != nullptr;
    if (!idle) {
        inner<dispatch>.load()(commands, x, y, z);
    }
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* callbacks) {
    fault().forget(device);
    inner<destroy_device>.load()(device, callbacks);
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name);

template <auto Wrapper>
PFN_vkVoidFunction stand_in(PFN_vkVoidFunction function) {
    inner<Wrapper> = reinterpret_cast<decltype(Wrapper)>(function);
    return reinterpret_cast<PFN_vkVoidFunction>(Wrapper);
}

PFN_vkVoidFunction wrapped(std::string_view name, PFN_vkVoidFunction function) {
    struct Entry {
        std::string_view name;
        PFN_vkVoidFunction (*stand_in)(PFN_vkVoidFunction);
    };
    static constexpr Entry entries[] = {
        {"vkAllocateMemory", stand_in<allocate>},
        {"vkCmdDispatch", stand_in<dispatch>},
        {"vkDestroyDevice", stand_in<destroy_device>},
        {"vkGetDeviceProcAddr", stand_in<get_device_function>},
        {"vkGetPhysicalDeviceFeatures2", stand_in<get_features2>},
        {"vkGetPhysicalDeviceProperties", stand_in<get_properties>},
        {"vkGetPhysicalDeviceProperties2", stand_in<get_properties2>},
        {"vkGetSemaphoreCounterValue", stand_in<poll>},
        {"vkQueueSubmit", stand_in<submit>},
        {"vkWaitSemaphores", stand_in<wait>},
    };
    name.remove_suffix(name.ends_with("KHR") ? 3 : 0);
    const auto* const entry = std::ranges::find(entries, name, &Entry::name);
    return function == nullptr || entry == std::end(entries) ? function : entry->stand_in(function);
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name) {
    const auto get = inner<get_device_function>.load();
    wait_until_idle = reinterpret_cast<PFN_vkQueueWaitIdle>(get(device, "vkQueueWaitIdle"));
    return wrapped(name, get(device, name));
}

}  // namespace

extern "C" {

VkResult vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t* version) {
    return from_lavapipe<PFN_vkNegotiateLoaderICDInterfaceVersion>(__func__)(version);
}

PFN_vkVoidFunction vk_icdGetInstanceProcAddr(VkInstance instance, const char* name) {
    return wrapped(name, from_lavapipe<PFN_vkGetInstanceProcAddr>(__func__)(instance, name));
}
}
