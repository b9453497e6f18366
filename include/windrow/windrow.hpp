#pragma once

// The whole core library. Files, video, models and sharing a WebGPU device have their own headers.

#include <windrow/array.hpp>
#include <windrow/bands.hpp>
#include <windrow/batch.hpp>
#include <windrow/compile_ahead.hpp>
#include <windrow/components.hpp>
#include <windrow/device.hpp>
#include <windrow/dtype.hpp>
#include <windrow/elementwise.hpp>
#include <windrow/error.hpp>
#include <windrow/filters.hpp>
#include <windrow/image.hpp>
#include <windrow/kernel.hpp>
#include <windrow/levels.hpp>
#include <windrow/morphology.hpp>
#include <windrow/polygons.hpp>
#include <windrow/primitives.hpp>
#include <windrow/regions.hpp>
#include <windrow/resize.hpp>
#include <windrow/run.hpp>
#include <windrow/staging.hpp>
#include <windrow/superpixels.hpp>
#include <windrow/tiles.hpp>
#include <windrow/trace.hpp>
#include <windrow/yuv.hpp>
