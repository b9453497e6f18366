#pragma once

namespace windrow::detail {

/// libvips loads all its optional modules as it starts, which takes longer than segmenting a photo.
/// A program that has no other use for libvips calls this first, before it has threads.
void start_vips_without_modules();

}  // namespace windrow::detail
