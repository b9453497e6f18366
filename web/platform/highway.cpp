// What Highway's headers expect from its library, which conda-forge does not build for WebAssembly.

#include <hwy/aligned_allocator.h>
#include <hwy/targets.h>

#include <new>

namespace hwy {

std::int64_t SupportedTargets() { return HWY_STATIC_TARGET; }

void* AllocateAlignedBytes(std::size_t bytes, AllocPtr /*allocate*/, void* /*opaque*/) {
    return ::operator new(bytes, std::align_val_t{HWY_ALIGNMENT});
}

void FreeAlignedBytes(const void* memory, FreePtr /*free*/, void* /*opaque*/) {
    ::operator delete(const_cast<void*>(memory), std::align_val_t{HWY_ALIGNMENT});
}

}  // namespace hwy
