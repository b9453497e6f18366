// Runs the library, one call at a time, and picks each call's device.

import createEngine from "./engine.js";
import { messageOf, WindrowError } from "./error.js";
import { GpuLink } from "./gpu_link.js";
import {
  type Failure,
  type Request,
  type Start,
  type Texture,
  type ToPage,
  type ToWorker,
  transferable,
  wiresIn,
} from "./messages.js";
import { readFrame } from "./read_frame.js";
import type { DeviceInfo, RunReport } from "./types.js";

const withoutTwin = ["model", "upscale", "kernel", "dispatch", "adopt_buffer"];
const millisecondsBetweenChecks = 40;

interface Outcome {
  result?: unknown;
  error?: Failure;
  notes?: string[];
}

function post(message: ToPage): void {
  postMessage(message, { transfer: transferable(message) });
}

function canFetch(url: string): boolean {
  try {
    const probe = new XMLHttpRequest();
    probe.open("GET", url, false);
    probe.send();
    return true;
  } catch {
    return false;
  }
}

let readsBlobs: boolean | undefined;

/** Cheap enough to call all the time. session.ts says how it works. */
function cancellation({ ticket, sentAt }: Request): () => boolean {
  let checkedAt = sentAt;
  let cancelled = false;
  return () => {
    if (ticket && !cancelled && Date.now() - checkedAt > millisecondsBetweenChecks) {
      // A site's security policy may forbid every blob. Calls then run to their end.
      readsBlobs ??= canFetch(URL.createObjectURL(new Blob()));
      cancelled = readsBlobs && !canFetch(ticket);
      checkedAt = Date.now();
    }
    return cancelled;
  };
}

/** Returns a function that has bindings/engine.cpp answer a request. */
async function loadEngine(link: GpuLink): Promise<(request: object) => Promise<Outcome>> {
  // Streaming would need the host to know WebAssembly's media type.
  const response = await fetch(new URL("./engine.wasm", import.meta.url));
  if (!response.ok) {
    throw new WindrowError("io", `cannot fetch ${response.url}: ${response.status}`);
  }
  const code = await WebAssembly.compile(await response.arrayBuffer());
  // Only a GPU makes the module wait, so one build serves browsers with and without JSPI.
  const waits = link.description !== null;
  let answer: () => unknown;
  const engine = await new Promise<Awaited<ReturnType<typeof createEngine>>>((resolve, reject) => {
    createEngine({
      instantiateWasm(imports, ready) {
        if (waits) {
          imports.env.windrow_suspend = new WebAssembly.Suspending(() => link.replyIsHere());
        }
        WebAssembly.instantiate(code, imports).then((instance) => {
          const entry = instance.exports.windrow_answer;
          answer = waits ? WebAssembly.promising(entry) : (entry as () => void);
          ready(instance);
        }, reject);
      },
    }).then(resolve, reject);
  });
  engine.link = link;
  return async (request) => {
    engine.request = request;
    await answer();
    engine.request = null;
    link.flush();
    return request;
  };
}

class Runner {
  readonly link: GpuLink;
  #engine: ReturnType<typeof loadEngine>;
  #hasGpu: boolean;
  #reason: string;
  #devices: Partial<Record<"cpu" | "gpu", DeviceInfo>> = {};

  constructor(private readonly start: Start) {
    this.link = new GpuLink(start.gpu);
    this.#engine = loadEngine(this.link);
    this.#hasGpu = start.gpu !== null;
    this.#reason = start.reason;
  }

  get #prefersGpu(): boolean {
    return this.#hasGpu && this.start.prefersGpu;
  }

  async announceDevice(): Promise<void> {
    post({ type: "device", info: await this.#describe(this.#prefersGpu, this.#reason) });
  }

  async loseGpu(reason: string): Promise<void> {
    this.#hasGpu = false;
    this.#reason = reason;
    await this.announceDevice();
  }

  async run(request: Request): Promise<void> {
    const frames = [...wiresIn(request)].filter((each) => each.wire === "texture");
    const began = performance.now();
    const { outcome, onGpu, reason, fellBack } = await this.#runAnywhere(request, frames);
    for (const { bitmap, id } of frames) {
      bitmap.close();
      await (id && this.#ask("free", id));
    }
    if (outcome.error) {
      return post({ type: "error", id: request.id, error: outcome.error });
    }
    const report: RunReport = {
      seconds: (performance.now() - began) / 1000,
      device: await this.#describe(onGpu, reason),
      fell_back: fellBack,
      notes: outcome.notes ?? [],
    };
    const isAskedFor = request.operation !== "free" && request.operation !== "describe";
    post({ type: "result", id: request.id, result: outcome.result, report: isAskedFor ? report : null });
  }

  async #runAnywhere(request: Request, frames: Texture[]) {
    const needsGpu = withoutTwin.includes(request.operation);
    const onGpu = needsGpu || (this.#prefersGpu && request.operation !== "free");
    const reason = onGpu && !this.#prefersGpu ? "only a GPU runs this" : this.#reason;
    const outcome = await (onGpu ? this.#runOnGpu(request, frames) : this.#runOnCpu(request, frames));
    const { error } = outcome;
    const isLoss = error?.code === "device_lost";
    if (isLoss && this.#hasGpu) {
      await this.loseGpu("the GPU was lost");
    }
    const mayRetry = error && (isLoss || (this.start.fallsBack && error.cpuMightSucceed));
    if (!onGpu || needsGpu || !mayRetry) {
      return { outcome, onGpu, reason, fellBack: false };
    }
    return {
      outcome: await this.#runOnCpu(request, frames),
      onGpu: false,
      reason: `the GPU failed: ${error.message}`,
      fellBack: true,
    };
  }

  async #runOnGpu(request: Request, frames: Texture[]): Promise<Outcome> {
    if (!this.#hasGpu) {
      const message = `${request.operation}: this needs a GPU, but ${this.#reason}`;
      return { error: { code: this.start.gpu ? "device_lost" : "unsupported", message } };
    }
    const withoutTexture = frames.filter((frame) => frame.handle === 0);
    return (await this.#read(request, withoutTexture)) ?? this.#answer(request, true);
  }

  async #runOnCpu(request: Request, frames: Texture[]): Promise<Outcome> {
    return (await this.#read(request, frames)) ?? this.#answer(request, false);
  }

  /** Reads the frames straight into the module's memory. Returns only a failure. */
  async #read(request: Request, frames: Texture[]): Promise<Outcome | undefined> {
    try {
      for (const frame of frames.filter((each) => !each.id)) {
        const made = await this.#ask("new_frame", [frame.height, frame.width, 4]);
        if (made.error) {
          const message = made.error.message.replace("new_frame", request.operation);
          return { error: { ...made.error, message } };
        }
        const { id, about: bytes } = made.result as { id: number; about: Uint8Array };
        Object.assign(frame, { wire: "kept", id });
        await this.#ask("make_rgba", frame, await readFrame(frame, bytes));
      }
      return undefined;
    } catch (error) {
      const message = `${request.operation}: cannot read the picture: ${messageOf(error)}`;
      return { error: { code: "invalid_argument", message } };
    }
  }

  async #answer(request: Request, onGpu: boolean): Promise<Outcome> {
    const progress = (done: number, total: number) =>
      post({ type: "progress", id: request.id, done, total });
    return (await this.#engine)({ ...request, onGpu, progress, isCancelled: cancellation(request) });
  }

  /** A call of the worker's own. */
  #ask(operation: string, ...args: unknown[]): Promise<Outcome> {
    return this.#answer({ operation, args } as Request, false);
  }

  async #describe(onGpu: boolean, reason: string): Promise<DeviceInfo> {
    const request = { operation: "describe" } as Request;
    const key = onGpu ? "gpu" : "cpu";
    this.#devices[key] ??= (await this.#answer(request, onGpu)).result as DeviceInfo | undefined;
    return { ...this.#devices[key]!, reason };
  }
}

let runner: Runner;
let work: Promise<unknown> = Promise.resolve();

/** Whatever escapes a task has left the module's memory in doubt, and ends the session. */
function enqueue(task: () => Promise<void>): void {
  work = work.then(task).catch((error: unknown) => {
    const code =
      error instanceof WindrowError
        ? error.code
        : error instanceof WebAssembly.CompileError
          ? "unsupported"
          : "internal";
    post({ type: "crash", error: { code, message: `Windrow cannot run: ${messageOf(error)}` } });
  });
}

onmessage = ({ data: message }: MessageEvent<ToWorker>) => {
  switch (message.type) {
    case "start":
      runner = new Runner(message);
      return enqueue(() => runner.announceDevice());
    case "call":
      return enqueue(() => runner.run(message));
    case "lost":
      return enqueue(() => runner.loseGpu(message.reason));
    case "reply":
      return runner.link.receive(message);
  }
};
