// Handles to what the worker keeps between calls.

import type { CallOptions, DType, ModelInfo, Pixels, Shaped } from "./types.js";

/** @internal */
export interface Owner {
  call(operation: string, args: unknown[], options?: unknown, keep?: boolean): Promise<unknown>;
  free(id: number): void;
}

const collected = new FinalizationRegistry<[Owner, number]>(([owner, id]) => owner.free(id));

export class Handle {
  /** @internal */
  readonly owner: Owner;
  /** @internal */
  readonly id: number;

  /** @internal */
  constructor(owner: Owner, id: number) {
    this.owner = owner;
    this.id = id;
    collected.register(this, [owner, id], this);
  }

  /** Gives its memory back after the calls so far. Otherwise the garbage collector does, late. */
  free(): void {
    if (collected.unregister(this)) {
      this.owner.free(this.id);
    }
  }
}

/** What arrays and images on the device share. `Read` is their form in JavaScript. */
export class DeviceData<Read = unknown> extends Handle {
  declare readonly dtype: DType;
  declare readonly shape: number[];
  /**
   * Null on the CPU. It is lent until this array is freed or collected, and may be longer than the
   * array. Do not destroy or map it.
   */
  declare readonly buffer: GPUBuffer | null;
  /** Where the array starts in `buffer`, in bytes. */
  declare readonly offset: number;

  /** Copies the elements to JavaScript. */
  read(options?: Pick<CallOptions, "signal">): Promise<Read> {
    return this.owner.call("read", [this], options) as Promise<Read>;
  }

  /** Entries [begin, end) of the first dimension, sharing this memory. */
  slice(begin: number, end: number): Promise<DeviceArray> {
    return this.owner.call("slice", [this, begin, end], {}, true) as Promise<DeviceArray>;
  }

  /** The same memory under another shape. */
  reshape(shape: number[]): Promise<DeviceArray> {
    return this.owner.call("reshape", [this, shape], {}, true) as Promise<DeviceArray>;
  }
}

/** A dense array that stays on the device. */
export class DeviceArray extends DeviceData<Shaped> {}

/** A picture that stays on the device, as an array of shape (height, width, channels). */
export class DeviceImage extends DeviceData<Required<Pixels>> {
  get height(): number {
    return this.shape[0];
  }

  get width(): number {
    return this.shape[1];
  }

  get channels(): number {
    return this.shape[2];
  }
}

export class Model extends Handle {
  declare readonly info: ModelInfo;
}

export class Kernel extends Handle {
  declare readonly workgroup_size: [number, number, number];
}
