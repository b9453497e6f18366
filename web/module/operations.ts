// The operations. Their names, options and defaults are those of the C++ headers, which hold the
// contracts. web/bindings reads the options.

import type { DeviceArray, DeviceImage, Kernel, Model } from "./handles.js";
import type {
  ArrayInput,
  ArrayResult,
  CallOptions,
  DType,
  ImageResult,
  Picture,
  Regions,
  RegionsInput,
  TypedArray,
  ValueRange,
} from "./types.js";

export interface BilateralOptions {
  /** Of the square window: 1 to 7. */
  radius?: number;
  /** In pixels. */
  sigma_space?: number;
  /** In 8-bit levels. */
  sigma_color?: number;
  range?: ValueRange;
}

export interface DenoiseOptions extends BilateralOptions {
  /** The median's size: 3, 5, or 0 for none. */
  median?: number;
}

interface ClusterOptions {
  /** About how many to make. */
  count?: number;
  /** The side of a grid cell in pixels, in place of `count`. */
  size?: number;
  /** Higher gives squarer shapes; lower follows colour more closely. */
  compactness?: number;
  iterations?: number;
  /** Integers of shape (height, width). Pixels where it is 0 get label 0. */
  mask?: ArrayInput;
  range?: ValueRange;
  /** The kept result for the frame before, so that superpixels hold still. */
  previous?: Regions<true>;
}

export interface SuperpixelsOptions extends ClusterOptions {
  /** Makes this many times as many, and merges them down to `count`. */
  oversample?: number;
}

export interface SlicOptions extends ClusterOptions {
  color_space?: "lab" | "rgb";
  row_step?: number;
}

export interface MergeOptions {
  /** Stop at this many regions. */
  count?: number;
  /** Stop when no neighbours are this alike, in 8-bit levels. */
  tolerance?: number;
  method?: "variance" | "color";
  range?: ValueRange;
}

export interface RegionStats<Keep = false> {
  area: ArrayResult<Keep, Uint32Array>;
  /** (n, 2): x and y. */
  centroid: ArrayResult<Keep, Float32Array>;
  /** (n, 4): left, top, right and bottom, the last two exclusive. */
  bounds: ArrayResult<Keep, Uint32Array>;
  /** These four are (n, channels), and need an image. */
  mean?: ArrayResult<Keep, Float32Array>;
  variance?: ArrayResult<Keep, Float32Array>;
  minimum?: ArrayResult<Keep, Float32Array>;
  maximum?: ArrayResult<Keep, Float32Array>;
}

export interface RegionShapes<Keep = false> {
  axis_major_length: ArrayResult<Keep, Float32Array>;
  axis_minor_length: ArrayResult<Keep, Float32Array>;
  eccentricity?: ArrayResult<Keep, Float32Array>;
  orientation?: ArrayResult<Keep, Float32Array>;
  perimeter?: ArrayResult<Keep, Float32Array>;
}

export type TracePreset = "art" | "line" | "pixel" | "photo";

export interface TraceOptions {
  preset?: TracePreset | "auto";
  /** At most this many flat colours. 0 takes as many as the picture needs. */
  colors?: number;
  /** Only these colours, each as "#rgb", "#rrggbb" or "#rrggbbaa". */
  palette?: string[];
  /** From 0, for the fewest shapes, to 1, for the closest likeness. */
  detail?: number;
  gradients?: boolean;
  /** Shapes that do not overlap, for cutters and plotters. */
  cutout?: boolean;
  remove_background?: boolean;
  min_area?: number;
  threshold?: number;
  centerline?: boolean;
  /** On paper, such as "100mm". */
  width?: string;
  dpi?: number;
  range?: ValueRange;
}

export interface Drawing {
  svg: string;
  width: number;
  height: number;
  /** The one that was used. */
  preset: TracePreset;
  path_count: number;
  /** What was stretched, clipped or left out unasked, in words for the user. */
  notes: string[];
}

export interface GridOptions {
  /** The whole side of a tile, context included. */
  tile?: number;
  overlap?: number;
  tile_height?: number;
  multiple?: number;
}

export interface TileGrid {
  width: number;
  height: number;
  tile_width: number;
  tile_height: number;
  overlap: number;
  columns: number;
  rows: number;
  count: number;
}

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A tensor holds (brightness * range - mean) / deviation, with brightness from 0 to 1. */
interface TensorValues {
  range?: number;
  mean?: number[];
  deviation?: number[];
  swap_red_blue?: boolean;
}

export type Padding = "edge" | "reflect" | "wrap" | "constant";
export type Blend = "trim" | "gaussian";

export interface CutOptions extends TensorValues {
  layout?: "nchw" | "nhwc";
  /** f16 has to be kept, since it has no typed array here. */
  dtype?: "f32" | "f16";
  /** 3 drops alpha, which every frame has. */
  channels?: number;
  padding?: Padding;
  pad_value?: number;
}

export interface StitchOptions extends TensorValues {
  layout?: "nchw" | "nhwc";
  dtype?: "u8" | "u16" | "f32";
  blend?: Blend;
  check_finite?: boolean;
}

export interface ModelOptions extends TensorValues {
  multiple?: number;
  precision?: "auto" | "f32" | "f16";
}

export interface UpscaleOptions {
  /** 0 takes the tiles that waste least. */
  tile?: number;
  overlap?: number;
  blend?: Blend;
  padding?: Padding;
  batch_size?: number;
  /** Of the result, if not the model's. */
  scale?: number;
  max_pixels?: number;
  progress?: (done: number, total: number) => void;
}

type Extent = number | [number, number?, number?];

export type DispatchOptions = (
  | { threads: Extent }
  | { workgroups: Extent }
  | { indirect: DeviceArray }
) & {
  /** The bytes of the kernel's `var<uniform>`. */
  params?: ArrayBuffer | ArrayBufferView;
};

/** An operation whose last argument holds its options, and those of every call. */
type With<Options, Keep extends boolean> = Options & CallOptions<Keep>;
type Cancellable = Pick<CallOptions, "signal">;

interface Filters {
  median<P extends Picture, K extends boolean = false>(
    image: P,
    options?: With<{ size?: 3 | 5 }, K>,
  ): Promise<ImageResult<K, P>>;
  bilateral<P extends Picture, K extends boolean = false>(
    image: P,
    options?: With<BilateralOptions, K>,
  ): Promise<ImageResult<K, P>>;
  /** median(), then bilateral(). */
  denoise<P extends Picture, K extends boolean = false>(
    image: P,
    options?: With<DenoiseOptions, K>,
  ): Promise<ImageResult<K, P>>;
  gaussian<P extends Picture, K extends boolean = false>(
    image: P,
    options?: With<{ sigma?: number }, K>,
  ): Promise<ImageResult<K, P>>;
  resize<P extends Picture, K extends boolean = false>(
    image: P,
    width: number,
    height: number,
    options?: With<{ method?: "area" | "cubic" | "lanczos" }, K>,
  ): Promise<ImageResult<K, P>>;
}

interface Segmentation {
  /** The adaptive method: the more accurate of the two. */
  superpixels<K extends boolean = false>(
    image: Picture,
    options?: With<SuperpixelsOptions, K>,
  ): Promise<Regions<NoInfer<K>>>;
  slic<K extends boolean = false>(
    image: Picture,
    options?: With<SlicOptions, K>,
  ): Promise<Regions<NoInfer<K>>>;
  connected_components<K extends boolean = false>(
    values: ArrayInput,
    options?: With<{ connectivity?: 4 | 6 | 8 | 18 | 26 }, K>,
  ): Promise<Regions<NoInfer<K>>>;
  merge_regions<K extends boolean = false>(
    regions: RegionsInput,
    image: Picture,
    options: With<MergeOptions, K>,
  ): Promise<Regions<NoInfer<K>>>;
  drop_regions<K extends boolean = false>(
    regions: RegionsInput,
    options: With<{ min_area?: number; max_area?: number; border?: boolean }, K>,
  ): Promise<Regions<NoInfer<K>>>;
  /** Row i of every table is label i + 1. */
  region_stats<K extends boolean = false>(
    regions: RegionsInput,
    image?: Picture | null,
    options?: CallOptions<K>,
  ): Promise<RegionStats<NoInfer<K>>>;
  region_shapes<K extends boolean = false>(
    regions: RegionsInput,
    options?: With<{ spacing?: number[] }, K>,
  ): Promise<RegionShapes<NoInfer<K>>>;
  region_adjacency<K extends boolean = false>(
    regions: RegionsInput,
    options?: CallOptions<K>,
  ): Promise<Record<"edges" | "lengths", ArrayResult<K, Uint32Array>>>;
  region_mean<K extends boolean = false>(
    regions: RegionsInput,
    features: ArrayInput,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K, Float32Array>>;
  /** The text of a FeatureCollection, in pixel coordinates. */
  region_polygons(
    regions: RegionsInput,
    options?: { tolerance?: number } & Cancellable,
  ): Promise<{ geojson: string }>;
  paint_regions<K extends boolean = false>(
    regions: RegionsInput,
    values: ArrayInput,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K>>;
  mean_colors<P extends Picture, K extends boolean = false>(
    regions: RegionsInput,
    image: P,
    options?: CallOptions<K>,
  ): Promise<ImageResult<K, P>>;
  draw_boundaries<P extends Picture, K extends boolean = false>(
    regions: RegionsInput,
    image: P,
    options?: With<{ color?: string }, K>,
  ): Promise<ImageResult<K, P>>;
}

interface Tracing {
  trace(image: Picture, options?: TraceOptions & Cancellable): Promise<Drawing>;
}

interface Networks {
  tile_grid(width: number, height: number, options?: GridOptions & Cancellable): Promise<TileGrid>;
  cut_tiles<K extends boolean = false>(
    image: Picture,
    grid: TileGrid | Rect[],
    options?: With<CutOptions, K>,
  ): Promise<ArrayResult<K, Float32Array>>;
  stitch_tiles<K extends boolean = false>(
    tiles: ArrayInput,
    grid: TileGrid,
    options?: With<StitchOptions, K>,
  ): Promise<ImageResult<K>>;
  /** Loads an ONNX file from image to image. Needs a GPU. */
  model(
    onnx: Blob | ArrayBuffer | ArrayBufferView,
    options?: ModelOptions & Cancellable,
  ): Promise<Model>;
  upscale<P extends Picture, K extends boolean = false>(
    image: P,
    model: Model,
    options?: With<UpscaleOptions, K>,
  ): Promise<ImageResult<K, P>>;
}

interface Primitives {
  scan<K extends boolean = false>(
    values: ArrayInput,
    options?: With<{ inclusive?: boolean }, K>,
  ): Promise<Record<"sums" | "total", ArrayResult<K>>>;
  exclusive_scan<K extends boolean = false>(
    values: ArrayInput,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K>>;
  inclusive_scan<K extends boolean = false>(
    values: ArrayInput,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K>>;
  /** An array of one element. */
  reduce<K extends boolean = false>(
    values: ArrayInput,
    options?: With<{ reduction?: "sum" | "min" | "max" }, K>,
  ): Promise<ArrayResult<K>>;
  compact<K extends boolean = false>(
    values: ArrayInput,
    flags: ArrayInput,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K>>;
  compact_indices<K extends boolean = false>(
    flags: ArrayInput,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K, Uint32Array>>;
  sort<K extends boolean = false>(
    keys: ArrayInput,
    options?: With<{ key_bits?: number }, K>,
  ): Promise<ArrayResult<K>>;
  sort_by_key<K extends boolean = false>(
    keys: ArrayInput,
    values: ArrayInput,
    options?: With<{ key_bits?: number }, K>,
  ): Promise<Record<"keys" | "values", ArrayResult<K>>>;
  histogram<K extends boolean = false>(
    values: ArrayInput,
    options?: With<{ bins?: number; range?: ValueRange }, K>,
  ): Promise<ArrayResult<K, Uint32Array>>;
  /** An operator of elementwise.hpp by its name, such as "add", "greater" or "select". */
  elementwise<K extends boolean = false>(
    name: string,
    operands: (ArrayInput | number)[],
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K>>;
  cast<K extends boolean = false>(
    values: ArrayInput,
    dtype: DType,
    options?: CallOptions<K>,
  ): Promise<ArrayResult<K>>;
}

interface Compute {
  upload(data: TypedArray, options?: Cancellable): Promise<DeviceArray>;
  upload(data: Picture, options?: Cancellable): Promise<DeviceImage>;
  zeros(dtype: DType, shape: number[], options?: Cancellable): Promise<DeviceArray>;
  /** The start of a buffer of `device` as an array. It needs STORAGE, COPY_SRC and COPY_DST. */
  adopt_buffer(
    buffer: GPUBuffer,
    dtype: DType,
    shape: number[],
    options?: Cancellable,
  ): Promise<DeviceArray>;
  /** Compiles a WGSL compute shader. Needs a GPU. */
  kernel(
    wgsl: string,
    options?: { entry_point?: string; constants?: Record<string, number> } & Cancellable,
  ): Promise<Kernel>;
  /** `arrays` has one for each `var<storage>`, in order of group and then binding. */
  dispatch(
    kernel: Kernel,
    arrays: (DeviceArray | DeviceImage)[],
    options: DispatchOptions & Cancellable,
  ): Promise<void>;
  /** Waits until the device has run all that was queued. */
  wait(options?: Cancellable): Promise<void>;
  counters(
    options?: Cancellable,
  ): Promise<Record<"live_bytes" | "pooled_bytes" | "allocations" | "submits" | "compiles", number>>;
}

export type Operations = Filters & Segmentation & Tracing & Networks & Primitives & Compute;

/** @internal How many arguments come before each operation's options. */
export const argumentCounts: Record<keyof Operations, number> = {
  median: 1,
  bilateral: 1,
  denoise: 1,
  gaussian: 1,
  resize: 3,
  superpixels: 1,
  slic: 1,
  connected_components: 1,
  merge_regions: 2,
  drop_regions: 1,
  region_stats: 2,
  region_shapes: 1,
  region_adjacency: 1,
  region_mean: 2,
  region_polygons: 1,
  paint_regions: 2,
  mean_colors: 2,
  draw_boundaries: 2,
  trace: 1,
  tile_grid: 2,
  cut_tiles: 2,
  stitch_tiles: 2,
  model: 1,
  upscale: 2,
  scan: 1,
  exclusive_scan: 1,
  inclusive_scan: 1,
  reduce: 1,
  compact: 2,
  compact_indices: 1,
  sort: 1,
  sort_by_key: 2,
  histogram: 1,
  elementwise: 2,
  cast: 2,
  upload: 1,
  zeros: 2,
  adopt_buffer: 3,
  kernel: 1,
  dispatch: 2,
  wait: 0,
  counters: 0,
};
