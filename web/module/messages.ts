// What passes between the page and the worker.

import type { ErrorCode } from "./error.js";
import type { DeviceInfo, DType, RunReport } from "./types.js";

/** An array or a picture, by value. */
export interface Samples {
  wire: "samples";
  bytes: ArrayBuffer;
  dtype: DType;
  shape: number[];
  picture: boolean;
}

/** What the worker keeps. `about` comes only with a result. */
export interface Kept {
  wire: "kept";
  id: number;
  about?: Record<string, unknown>;
}

/** A frame that the page has copied to a texture. For the CPU, the worker makes it Kept. */
export interface Texture {
  wire: "texture";
  bitmap: ImageBitmap | VideoFrame;
  /** Whether the bitmap's alpha is known not to be premultiplied. */
  isStraight: boolean;
  /** 0 if there is no texture. */
  handle: number;
  width: number;
  height: number;
  picture: true;
  /** Once it is Kept. */
  id?: number;
}

export interface GpuDescription {
  name: string;
  software: boolean;
  features: string[];
  limits: Record<string, number>;
}

/** A method of a WebGPU object, or one of gpu_player.ts's own. See platform/page_gpu.hpp. */
export interface GpuCall {
  target: number;
  method: string;
  args: unknown[];
  result: number;
}

export interface GpuCalls {
  type: "gpu";
  calls: GpuCall[];
  /** A last call, which is answered. */
  asked?: { question: number; call: GpuCall };
}

export interface GpuFailure {
  message: string;
  outOfMemory: boolean;
}

export interface Reply {
  type: "reply";
  question: number;
  error: GpuFailure | null;
  /** The first error of the calls before it that had no answer of their own. */
  earlier: GpuFailure | null;
  lost: boolean;
  bytes?: ArrayBuffer;
}

export interface Start {
  type: "start";
  gpu: GpuDescription | null;
  /** Whether every operation uses it, and not only those that have no CPU twin. */
  prefersGpu: boolean;
  /** Whether a call goes to the CPU after any failure of the GPU, and not only after its loss. */
  fallsBack: boolean;
  reason: string;
}

export interface Request {
  type: "call";
  id: number;
  operation: string;
  args: unknown[];
  options: Record<string, unknown>;
  keep: boolean;
  /** A blob's URL, which the page revokes to cancel the call. */
  ticket?: string;
  sentAt: number;
}

export interface Failure {
  code: ErrorCode;
  message: string;
  cpuMightSucceed?: boolean;
}

export type ToWorker = Start | Request | Reply | { type: "lost"; reason: string };

export type ToPage =
  | GpuCalls
  | { type: "device"; info: DeviceInfo }
  | { type: "progress"; id: number; done: number; total: number }
  | { type: "result"; id: number; result: unknown; report: RunReport | null }
  | { type: "error"; id: number; error: Failure }
  | { type: "crash"; error: Failure };

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]";
}

/** The values in a message that have a `wire`. */
export function* wiresIn(value: unknown): Generator<Samples | Kept | Texture> {
  if (isPlainObject(value) && "wire" in value) {
    yield value as unknown as Samples | Kept | Texture;
  } else if (isPlainObject(value) || Array.isArray(value)) {
    for (const inner of Object.values(value)) {
      yield* wiresIn(inner);
    }
  }
}

/** What a message can hand over without a copy. */
export function transferable(value: unknown): Transferable[] {
  return [...wiresIn(value)].flatMap<Transferable>((each) =>
    each.wire === "samples" ? each.bytes : each.wire === "texture" ? each.bitmap : [],
  );
}
