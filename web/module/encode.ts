// From the caller's values to those of messages.ts, and back.

import { messageOf, WindrowError } from "./error.js";
import type { GpuPlayer } from "./gpu_player.js";
import { DeviceArray, DeviceImage, Handle, Kernel, Model, type Owner } from "./handles.js";
import { isPlainObject, type Kept, type Samples, type Texture } from "./messages.js";
import { opaqueFrame } from "./read_frame.js";
import type { DType, Frame, Pixels } from "./types.js";

/** The most pixels in a picture: 8,192 squared. The module has 2 GiB for all its work on one. */
export const max_pixels = 2 ** 26;
const maxBytes = 2 ** 30;
const maxDepth = 8;

const arrayTypes = {
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  f32: Float32Array,
};

// Classes are known by name, since a worker lacks some, and another frame has its own.
const dtypes: Record<string, DType | undefined> = {
  ...Object.fromEntries(Object.entries(arrayTypes).map(([dtype, type]) => [type.name, dtype])),
  Uint8ClampedArray: "u8",
  Float16Array: "f16",
  ArrayBuffer: "u8",
  DataView: "u8",
};
const frameSides: Record<string, [string, string]> = {
  ImageBitmap: ["width", "height"],
  VideoFrame: ["displayWidth", "displayHeight"],
  HTMLCanvasElement: ["width", "height"],
  OffscreenCanvas: ["width", "height"],
  HTMLImageElement: ["naturalWidth", "naturalHeight"],
  HTMLVideoElement: ["videoWidth", "videoHeight"],
};

function classOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** @internal Takes a copy of one call's inputs, as they are when the call is made. */
export class Encoder {
  /** What is still being filled in. */
  readonly pending: Promise<void>[] = [];

  constructor(
    private readonly owner: Owner,
    private readonly operation: string,
    private readonly player: GpuPlayer | null,
    private readonly framesGoToGpu: boolean,
  ) {}

  encode(value: unknown, depth = 0): unknown {
    const kind = classOf(value);
    if (value === undefined || value === null || /^(Number|String|Boolean)$/.test(kind)) {
      return value;
    }
    if (value instanceof Handle) {
      if (value.owner !== this.owner) {
        throw this.#refusal("an argument belongs to another result of open()");
      }
      return { wire: "kept", id: value.id, picture: value instanceof DeviceImage };
    }
    if (dtypes[kind]) {
      return this.#samples(value as ArrayBufferView, (value as { shape?: number[] }).shape);
    }
    if (kind === "ImageData" || (isPlainObject(value) && ArrayBuffer.isView(value.data))) {
      return this.#pixels(value as Pixels);
    }
    if (Object.hasOwn(frameSides, kind)) {
      return this.#frame(value as Frame, kind);
    }
    if (value instanceof Blob && this.operation === "model") {
      return this.#file(value);
    }
    if (kind === "GPUBuffer" && this.operation === "adopt_buffer") {
      const { size, usage } = value as GPUBuffer;
      return { wire: "buffer", handle: this.player?.share(value), size, usage };
    }
    if (Array.isArray(value) && depth < maxDepth) {
      return value.map((item) => this.encode(item, depth + 1));
    }
    if (isPlainObject(value) && depth < maxDepth && !("wire" in value)) {
      const entries = Object.entries(value).filter(([, member]) => member !== undefined);
      return Object.fromEntries(entries.map(([key, member]) => [key, this.encode(member, depth + 1)]));
    }
    throw this.#refusal(`it cannot take this ${kind}`);
  }

  #refusal(why: string): WindrowError {
    return new WindrowError("invalid_argument", `${this.operation}: ${why}`);
  }

  #requireWithin(limit: number, amount: number, what: string, unit: string): void {
    if (amount > limit) {
      const most = `the limit in a browser is ${limit.toLocaleString("en")} ${unit}`;
      throw new WindrowError("limit_exceeded", `${this.operation}: ${what} is too large: ${most}`);
    }
  }

  #requireSize(width: number, height: number): void {
    this.#requireWithin(max_pixels, width * height, `a picture of ${width}x${height}`, "pixels");
  }

  #samples(data: ArrayBufferView | ArrayBuffer, shape?: number[]): Samples {
    this.#requireWithin(maxBytes, data.byteLength, `an array of ${data.byteLength} bytes`, "bytes");
    const view = ArrayBuffer.isView(data) ? data : new DataView(data);
    const dtype = dtypes[classOf(data)];
    if (!dtype) {
      throw this.#refusal(`it cannot take this ${classOf(data)}`);
    }
    return {
      wire: "samples",
      bytes: new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice().buffer,
      dtype,
      shape: shape ?? [(data as Uint8Array).length ?? data.byteLength],
      picture: false,
    };
  }

  #pixels({ data, width, height, channels }: Pixels): Samples {
    this.#requireSize(width, height);
    const count = channels ?? data.length / (width * height);
    if (!Number.isInteger(count)) {
      throw this.#refusal(`${data.length} samples do not make a picture of ${width}x${height}`);
    }
    return { ...this.#samples(data, [height, width, count]), picture: true };
  }

  #file(file: Blob): Partial<Samples> {
    this.#requireWithin(maxBytes, file.size, `a file of ${file.size} bytes`, "bytes");
    const samples: Partial<Samples> = { wire: "samples" };
    this.#later(file.arrayBuffer(), (bytes) => (samples.bytes = bytes));
    return samples;
  }

  #frame(frame: Frame, kind: string): Partial<Texture> {
    const [width, height] = frameSides[kind].map((side) => Reflect.get(frame, side) as number);
    this.#requireSize(width, height);
    const opaque = kind === "ImageBitmap" ? opaqueFrame(frame as ImageBitmap) : null;
    // Asking for straight alpha copies the pixels. The other kinds are premultiplied already, and
    // undoing that here could take them off the GPU.
    const isStraight = kind === "HTMLImageElement" || (kind === "ImageBitmap" && !opaque);
    const texture: Partial<Texture> = { wire: "texture", handle: 0, picture: true, isStraight };
    if (opaque && !this.framesGoToGpu) {
      return { ...texture, bitmap: opaque, width, height }; // Posting a bitmap would copy it.
    }
    opaque?.close();
    const copy = createImageBitmap(frame, { premultiplyAlpha: isStraight ? "none" : "default" });
    this.#later(copy, (bitmap) => {
      Object.assign(texture, { bitmap, width: bitmap.width, height: bitmap.height });
    });
    return texture;
  }

  #later<T>(promise: Promise<T>, fill: (value: T) => unknown): void {
    const filled = promise.then(
      (value) => void fill(value),
      (error: unknown) => Promise.reject(this.#refusal(`cannot read an input: ${messageOf(error)}`)),
    );
    filled.catch(() => {}); // It is awaited later, unless another input is refused first.
    this.pending.push(filled);
  }
}

function fromSamples({ bytes, dtype, shape, picture }: Samples): unknown {
  if (dtype === "f16") {
    throw new WindrowError("unsupported", "f16 cannot be read: keep it, or cast it to f32");
  }
  const data = new arrayTypes[dtype](bytes);
  if (!picture) {
    return Object.defineProperty(data, "shape", { value: shape, writable: true });
  }
  const [height, width, channels] = shape;
  return dtype === "u8" && channels === 4
    ? Object.assign(new ImageData(new Uint8ClampedArray(bytes), width, height), { channels })
    : { data, width, height, channels };
}

function fromKept({ id, about = {} }: Kept, owner: Owner, player: GpuPlayer | null): Handle {
  if (!about.shape) {
    return Object.assign(new (about.info ? Model : Kernel)(owner, id), about);
  }
  const { picture, dtype, shape, handle, offset = 0 } = about;
  const buffer = player?.bufferAt(handle as number) ?? null;
  const array = new (picture ? DeviceImage : DeviceArray)(owner, id);
  return Object.assign(array, { dtype, shape, buffer, offset });
}

/** @internal */
export function decode(value: unknown, owner: Owner, player: GpuPlayer | null): unknown {
  if (!isPlainObject(value)) {
    return value;
  }
  if (value.wire === "samples") {
    return fromSamples(value as unknown as Samples);
  }
  if (value.wire === "kept") {
    return fromKept(value as unknown as Kept, owner, player);
  }
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return Object.fromEntries(members.map(([key, member]) => [key, decode(member, owner, player)]));
}
