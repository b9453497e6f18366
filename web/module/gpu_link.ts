// The worker's end of the page's GPU, which platform/page_gpu.cpp calls.

import type { GpuCall, GpuCalls, GpuDescription, Reply } from "./messages.js";

export class GpuLink {
  #calls: GpuCall[] = [];
  #replies: Reply[] = [];
  #wake = () => {};

  constructor(readonly description: GpuDescription | null) {}

  send(call: GpuCall): void {
    this.#calls.push(call);
    if (call.method === "submit") {
      this.flush();
    }
  }

  ask(question: number, call: GpuCall): void {
    this.flush({ question, call });
  }

  flush(asked?: GpuCalls["asked"]): void {
    const calls = this.#calls.splice(0);
    if (calls.length > 0 || asked) {
      const transfer = calls.flatMap((call) => call.args.filter((a) => a instanceof ArrayBuffer));
      postMessage({ type: "gpu", calls, asked } satisfies GpuCalls, { transfer });
    }
  }

  receive(reply: Reply): void {
    this.#replies.push(reply);
    this.#wake();
  }

  async replyIsHere(): Promise<void> {
    if (this.#replies.length === 0) {
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
  }

  takeReply(): Reply | undefined {
    return this.#replies.shift();
  }
}
