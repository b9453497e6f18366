// Windrow in a browser. docs/browser.md is the manual.

export { open, type OpenOptions, type Windrow } from "./module/session.js";
export { WindrowError, type ErrorCode } from "./module/error.js";
export { DeviceArray, DeviceImage, Kernel, Model } from "./module/handles.js";
export { max_pixels } from "./module/encode.js";
export type * from "./module/types.js";
export type {
  BilateralOptions,
  Blend,
  CutOptions,
  DenoiseOptions,
  DispatchOptions,
  Drawing,
  GridOptions,
  MergeOptions,
  ModelOptions,
  Padding,
  Rect,
  RegionShapes,
  RegionStats,
  SlicOptions,
  StitchOptions,
  SuperpixelsOptions,
  TileGrid,
  TraceOptions,
  TracePreset,
  UpscaleOptions,
} from "./module/operations.js";
