// The page's end of its GPU: makes the WebGPU calls that the worker posts.

import { messageOf } from "./error.js";
import { type GpuCall, type GpuCalls, type GpuFailure, isPlainObject, type Reply } from "./messages.js";

const errorFilters = ["validation", "internal", "out-of-memory"];
/** A browser may refuse a mapping a little before it says that the device is lost. */
const lossNoticeMilliseconds = 500;

type Methods = Record<string, (...args: unknown[]) => unknown>;

export class GpuPlayer {
  #objects = new Map<number, unknown>();
  #lastOwnHandle = 0;
  #earlier: Promise<GpuFailure | null> = Promise.resolve(null);
  lost = false;

  constructor(readonly device: GPUDevice) {
    this.#objects.set(1, device).set(2, device.queue);
    void device.lost.then(() => (this.lost = true));
  }

  /** Gives the worker a handle for an object that was made here. */
  share(object: unknown): number {
    this.#objects.set(--this.#lastOwnHandle, object);
    return this.#lastOwnHandle;
  }

  bufferAt(handle: number): GPUBuffer {
    return this.#objects.get(handle) as GPUBuffer;
  }

  /** The new texture's handle, or 0 if it cannot hold the frame. */
  copyToTexture(bitmap: ImageBitmap): number {
    const size = [bitmap.width, bitmap.height];
    const usage =
      GPUTextureUsage.COPY_SRC | GPUTextureUsage.COPY_DST | GPUTextureUsage.RENDER_ATTACHMENT;
    let handle = 0;
    if (Math.max(...size) > this.device.limits.maxTextureDimension2D) {
      return handle;
    }
    this.#unanswered(() => {
      const texture = this.device.createTexture({ size, format: "rgba8unorm", usage });
      try {
        this.device.queue.copyExternalImageToTexture({ source: bitmap }, { texture }, size);
        handle = this.share(texture);
      } catch {
        texture.destroy(); // The worker reads the frame instead, or tells why nothing can.
      }
    });
    return handle;
  }

  destroy(handle: number): void {
    for (const method of ["destroy", "release"]) {
      this.#call({ target: handle, method, args: [], result: 0 });
    }
  }

  async play({ calls, asked }: GpuCalls): Promise<Reply | undefined> {
    if (calls.length > 0) {
      this.#unanswered(() => calls.forEach((call) => this.#keep(call, this.#call(call))));
    }
    if (!asked) {
      return undefined;
    }
    const earlier = this.#earlier;
    this.#earlier = Promise.resolve(null);
    const reply: Reply = {
      type: "reply",
      question: asked.question,
      error: null,
      earlier: null,
      lost: false,
    };
    reply.error = await this.#failureOf(async () => {
      if (asked.call.method === "read") {
        reply.bytes = await this.#read(this.bufferAt(asked.call.target));
      } else if (asked.call.method !== "settle") {
        this.#keep(asked.call, await this.#call(asked.call));
      }
    });
    reply.earlier = await earlier;
    reply.lost = this.lost;
    return reply;
  }

  #unanswered(calls: () => void): void {
    const both = Promise.all([this.#earlier, this.#failureOf(calls)]);
    this.#earlier = both.then(([first, second]) => first ?? second);
  }

  /** The scopes close before anything else runs, so they never catch the page's own errors. */
  async #failureOf(calls: () => unknown): Promise<GpuFailure | null> {
    errorFilters.forEach((filter) => this.device.pushErrorScope(filter));
    const thrown = (async () => void (await calls()))().catch((error: unknown) => ({
      message: messageOf(error),
    }));
    const raised = errorFilters.map(() => this.device.popErrorScope().catch(() => null));
    const errors = await Promise.all([...raised, thrown]);
    const first = errors.find(Boolean);
    return first ? { message: first.message, outOfMemory: first === errors[0] } : null;
  }

  #call({ target, method, args }: GpuCall): unknown {
    if (method === "release") {
      return this.#objects.delete(target);
    }
    return (this.#objects.get(target) as Methods)[method](...args.map(this.#resolve));
  }

  #keep(call: GpuCall, made: unknown): void {
    if (call.result !== 0) {
      this.#objects.set(call.result, made);
    }
  }

  #resolve = (value: unknown): unknown => {
    if (Array.isArray(value)) {
      return value.map(this.#resolve);
    }
    if (!isPlainObject(value)) {
      return value;
    }
    if ("$object" in value) {
      return this.#objects.get(value.$object as number);
    }
    for (const key in value) {
      value[key] = this.#resolve(value[key]);
    }
    return value;
  };

  async #read(buffer: GPUBuffer): Promise<ArrayBuffer> {
    try {
      await buffer.mapAsync(GPUMapMode.READ);
      const bytes = buffer.getMappedRange().slice(0);
      buffer.unmap();
      return bytes;
    } catch (error) {
      const patience = new Promise((resolve) => setTimeout(resolve, lossNoticeMilliseconds));
      await Promise.race([this.device.lost, patience]);
      throw error;
    }
  }
}
