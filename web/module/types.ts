// The data that calls take and give.

import type { DeviceArray, DeviceData, DeviceImage } from "./handles.js";

declare global {
  // These merge with WebGPU's own types, where a program has them.
  interface GPUDevice {}
  interface GPUBuffer {}
}

export type DType = "u8" | "u16" | "u32" | "i32" | "f16" | "f32" | "i8" | "i16";

export type TypedArray =
  | Uint8Array
  | Uint8ClampedArray
  | Uint16Array
  | Uint32Array
  | Int8Array
  | Int16Array
  | Int32Array
  | Float32Array;

/** A typed array that knows its dimensions, outermost first. One that does not has one. */
export type Shaped<T extends TypedArray = TypedArray> = T & { shape: number[] };

export type ArrayInput = TypedArray | DeviceData;

/** Interleaved samples: u8, u16, or f32 from 0 to 1. Alpha is not premultiplied. */
export interface Pixels {
  data: TypedArray;
  width: number;
  height: number;
  /** 1 is grey, 2 grey and alpha, 3 RGB and 4 RGBA. By default, as many as `data` holds. */
  channels?: number;
}

/** What the browser holds the pixels of. It comes in as 8-bit RGBA. */
export type Frame =
  | ImageBitmap
  | VideoFrame
  | HTMLCanvasElement
  | OffscreenCanvas
  | HTMLImageElement
  | HTMLVideoElement;

export type Picture = Frame | ImageData | Pixels | Shaped | DeviceData;

export interface CallOptions<Keep extends boolean = false> {
  /** Leaves the result's arrays and images on the device. */
  keep?: Keep;
  /** Cancels the call, which then rejects with the signal's reason. */
  signal?: AbortSignal;
}

export type ArrayResult<Keep, T extends TypedArray = TypedArray> = Keep extends true
  ? DeviceArray
  : Shaped<T>;

/** 8-bit RGBA comes back as an ImageData. */
export type ImageResult<Keep, From = Pixels> = Keep extends true
  ? DeviceImage
  : From extends Frame | ImageData
    ? ImageData & { channels: 4 }
    : Required<Pixels>;

/** Labels from 1 to `count`, with shape (height, width). 0 is no region. */
export interface Regions<Keep = false> {
  labels: ArrayResult<Keep, Uint32Array>;
  count: number;
}

export type RegionsInput = Regions<boolean> | Shaped<Uint32Array> | DeviceArray;

/** The samples that stand for black and white. */
export type ValueRange = [low: number, high: number];

export interface DeviceInfo {
  name: string;
  /** A browser does not say whether a GPU is discrete or integrated. */
  kind: "cpu" | "software_gpu" | "other_gpu";
  backend: "WebGPU" | "WebAssembly SIMD";
  /** Why this device. */
  reason: string;
  f16: boolean;
  subgroups: boolean;
  /** All 0 on the CPU. */
  limits: {
    max_buffer_bytes: number;
    max_binding_bytes: number;
    max_workgroups: number;
    max_workgroup_threads: number;
    max_workgroup_memory_bytes: number;
    max_arrays_per_kernel: number;
  };
}

export interface RunReport {
  /** Which did the work. */
  device: DeviceInfo;
  /** Whether the GPU failed first. The device's reason then holds its error. */
  fell_back: boolean;
  /** From when the worker took the call up. Kept results may not have been computed by then. */
  seconds: number;
  /** For the user's eyes: whatever upscale() did not do as asked. */
  notes: string[];
}

export interface ModelInfo {
  layout: "nchw" | "nhwc";
  dtype: DType;
  channels: number;
  /** Of its input, or 0 if any will do. */
  width: number;
  height: number;
  scale: number;
  crop: number;
  multiple: number;
}
