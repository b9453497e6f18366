// The page's side of a worker: posts calls in order, and settles their promises.

import { type Choice, chooseDevice, type OpenOptions } from "./choose_device.js";
import { decode, Encoder, max_pixels } from "./encode.js";
import { messageOf, WindrowError } from "./error.js";
import { GpuPlayer } from "./gpu_player.js";
import type { Owner } from "./handles.js";
import {
  isPlainObject,
  type Request,
  type ToPage,
  type ToWorker,
  transferable,
  wiresIn,
} from "./messages.js";
import { argumentCounts, type Operations } from "./operations.js";
import type { DeviceInfo, RunReport } from "./types.js";

export type { OpenOptions };

export interface Windrow extends Operations {
  /** The device that calls now go to, and why. It becomes the CPU if the GPU is lost. */
  readonly info: DeviceInfo;
  /** What models and kernels run on, and kept buffers belong to. Null if there is none. */
  readonly device: GPUDevice | null;
  /** How the latest call that succeeded went. */
  readonly last_run: RunReport | null;
  /** Stops the worker, frees everything, and rejects the calls that have not finished. */
  close(): void;
}

interface Waiting {
  resolve(result: unknown): void;
  reject(reason: unknown): void;
  progress?: (done: number, total: number) => void;
  signal?: AbortSignal;
  /** Those that were made for its frames. */
  textures: number[];
}

const alwaysKept = ["upload", "zeros", "adopt_buffer"];

class Session implements Owner {
  info!: DeviceInfo;
  lastRun: RunReport | null = null;
  readonly started: Promise<unknown>;

  #worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module", name: "windrow" });
  #player: GpuPlayer | null;
  #waiting = new Map<number, Waiting>();
  #lastId = 0;
  #lastPost: Promise<unknown> = Promise.resolve();
  #ended: WindrowError | null = null;

  constructor(
    private readonly choice: Choice,
    private readonly options: OpenOptions,
  ) {
    const { device, gpu, prefersGpu, reason } = choice;
    this.#player = device && new GpuPlayer(device);
    this.#worker.onmessage = (event) => void this.#receive(event.data);
    this.#worker.onerror = (event) => {
      const why = event.message ?? "its script could not be loaded";
      this.end(new WindrowError("internal", `Windrow's worker failed: ${why}`));
    };
    this.#post({ type: "start", gpu, prefersGpu, reason, fallsBack: options.mode !== "gpu" });
    void device?.lost.then(({ message }) => {
      this.#post({ type: "lost", reason: `the GPU was lost${message ? `: ${message}` : ""}` });
    });
    this.started = this.call("describe", []);
  }

  get device(): GPUDevice | null {
    return this.#ended || this.#player?.lost ? null : this.choice.device;
  }

  call(operation: string, args: unknown[], given: unknown = {}, kept = false): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const { signal, keep, progress, options } = splitOptions(operation, given);
      signal?.throwIfAborted();
      if (this.#ended) {
        throw this.#ended;
      }
      const encoder = new Encoder(this, operation, this.#player, this.#wantsTextures(operation));
      const request: Request = {
        type: "call",
        id: ++this.#lastId,
        operation,
        args: encoder.encode(args) as unknown[],
        options: encoder.encode(options) as typeof options,
        keep: kept || keep,
        sentAt: 0,
      };
      const waiting: Waiting = { resolve, reject, progress, signal, textures: [] };
      if (signal) {
        request.ticket = watch(signal, waiting);
      }
      this.#waiting.set(request.id, waiting);
      this.#lastPost = this.#lastPost
        .then(() => Promise.all(encoder.pending))
        .then(() => this.#send(request, waiting))
        .catch((error: unknown) => this.#finish(request.id)?.reject(error));
    });
  }

  free(id: number): void {
    this.call("free", [id]).catch(() => {}); // After close() there is nothing left to free.
  }

  end(reason: WindrowError): void {
    this.#ended ??= reason;
    this.#worker.terminate();
    for (const id of this.#waiting.keys()) {
      this.#finish(id)?.reject(reason);
    }
    if (!this.options.device) {
      this.choice.device?.destroy();
    }
    this.#player = null;
  }

  #wantsTextures(operation: string): boolean {
    return this.device !== null && (this.choice.prefersGpu || operation === "upscale");
  }

  #post(message: ToWorker, transfer: Transferable[] = []): void {
    this.#worker.postMessage(message, transfer);
  }

  #send(request: Request, waiting: Waiting): void {
    waiting.signal?.throwIfAborted();
    const player = this.device && this.#player;
    if (player && this.#wantsTextures(request.operation)) {
      for (const frame of wiresIn(request.args)) {
        if (frame.wire === "texture") {
          frame.handle = player.copyToTexture(frame.bitmap as ImageBitmap);
          waiting.textures.push(...(frame.handle === 0 ? [] : [frame.handle]));
        }
      }
    }
    request.sentAt = Date.now();
    try {
      this.#post(request, transferable(request));
    } catch (error) {
      // As for a picture from another origin.
      const why = `cannot read an input: ${messageOf(error)}`;
      throw new WindrowError("invalid_argument", `${request.operation}: ${why}`);
    }
  }

  #finish(id: number): Waiting | undefined {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    waiting?.textures.forEach((handle) => this.#player?.destroy(handle));
    return waiting;
  }

  async #receive(message: ToPage): Promise<void> {
    switch (message.type) {
      case "gpu": {
        const reply = await this.#player?.play(message);
        return reply && this.#post(reply, reply.bytes ? [reply.bytes] : []);
      }
      case "device":
        this.info = message.info;
        return;
      case "progress": {
        const waiting = this.#waiting.get(message.id);
        return waiting?.signal?.aborted ? undefined : waiting?.progress?.(message.done, message.total);
      }
      case "result":
        return this.#resolve(this.#finish(message.id), message.result, message.report);
      case "error": {
        const { code, message: text } = message.error;
        return this.#finish(message.id)?.reject(new WindrowError(code, text));
      }
      case "crash":
        return this.end(new WindrowError(message.error.code, message.error.message));
    }
  }

  #resolve(waiting: Waiting | undefined, result: unknown, report: RunReport | null): void {
    if (waiting?.signal?.aborted) {
      return [...wiresIn(result)].forEach((each) => each.wire === "kept" && this.free(each.id));
    }
    try {
      waiting?.resolve(decode(result, this, this.#player));
      this.lastRun = report ?? this.lastRun;
    } catch (error) {
      waiting?.reject(error);
    }
  }
}

/** Parts the options that stay on the page from those that the library reads. */
function splitOptions(operation: string, given: unknown) {
  const refuse = (what: string) => new WindrowError("invalid_argument", `${operation}: ${what}`);
  if (!isPlainObject(given)) {
    throw refuse("its options must be an object");
  }
  const { signal, keep = false, ...options } = given;
  if (signal !== undefined && !(signal instanceof AbortSignal)) {
    throw refuse("signal must be an AbortSignal");
  }
  if (typeof keep !== "boolean") {
    throw refuse("keep must be true or false");
  }
  if (operation !== "upscale") {
    return { signal, keep, options };
  }
  const { progress, ...rest } = options;
  if (progress !== undefined && typeof progress !== "function") {
    throw refuse("progress must be a function");
  }
  rest.max_pixels ??= max_pixels;
  return { signal, keep, progress: progress as Waiting["progress"], options: rest };
}

/**
 * Rejects as soon as the signal fires. Returns the URL by which the worker learns of that: busy, it
 * gets no message, and shared memory would need special headers. But it can try to fetch a blob.
 */
function watch(signal: AbortSignal, waiting: Waiting): string {
  const ticket = URL.createObjectURL(new Blob());
  const { resolve, reject } = waiting;
  const abort = () => waiting.reject(signal.reason);
  const thenRevoke = (settle: (value: unknown) => void) => (value: unknown) => {
    signal.removeEventListener("abort", abort);
    URL.revokeObjectURL(ticket);
    settle(value);
  };
  waiting.resolve = thenRevoke(resolve);
  waiting.reject = thenRevoke(reject);
  signal.addEventListener("abort", abort);
  return ticket;
}

/** Starts a worker with the library in it. Its calls run one at a time, in the order given. */
export async function open(options: OpenOptions = {}): Promise<Windrow> {
  const session = new Session(await chooseDevice(options), options);
  await session.started;
  const methods = Object.entries(argumentCounts).map(([name, count]) => [
    name,
    (...args: unknown[]) =>
      session.call(name, args.slice(0, count), args[count], alwaysKept.includes(name)),
  ]);
  return {
    ...(Object.fromEntries(methods) as Operations),
    get info() {
      return session.info;
    },
    get device() {
      return session.device;
    },
    get last_run() {
      return session.lastRun;
    },
    close: () => session.end(new WindrowError("invalid_argument", "Windrow has been closed")),
  };
}
