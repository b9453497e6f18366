// What the page says about its work: progress, results, errors and the device.

import type { DeviceInfo } from "../windrow.js";
import { byId } from "./dom.js";
import type { Outcome } from "./view.js";

/** Shorter work would only make the bar flicker. */
const millisecondsBeforeBar = 400;

const bar = byId<HTMLProgressElement>("progress");

function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1) + (text.endsWith(".") ? "" : ".");
}

export function showError(error: unknown): void {
  byId("error").textContent = sentence(error instanceof Error ? error.message : String(error));
  byId("error").hidden = false;
}

export function clearError(): void {
  byId("error").hidden = true;
}

export function showDevice({ name, kind, backend, reason }: DeviceInfo): void {
  byId("device-name").textContent = `${kind === "cpu" ? "CPU" : name}, by ${backend}.`;
  byId("device-reason").textContent = sentence(reason);
}

export function showOutcome({ summary, notes = [] }: Outcome, time = ""): void {
  byId("status").textContent = summary;
  byId("notes").textContent = notes.map(sentence).join(" ");
  byId("time").textContent = time;
}

/** Shows that work is under way, until stop(). */
export class Activity {
  #began = performance.now();
  #count = "";
  #timer: number;

  constructor(name: string) {
    bar.removeAttribute("value");
    byId("result").ariaBusy = "true";
    this.#timer = setInterval(() => {
      const seconds = Math.floor((performance.now() - this.#began) / 1000);
      byId("busy-label").textContent = `${name}${this.#count}, ${seconds} s`;
      byId("busy").hidden = false;
    }, millisecondsBeforeBar);
  }

  progress = (done: number, total: number): void => {
    bar.value = done / total;
    this.#count = ` ${done} of ${total}`;
  };

  get time(): string {
    const taken = performance.now() - this.#began;
    return taken < 1000 ? `${Math.ceil(taken)} ms` : `${(taken / 1000).toFixed(1)} s`;
  }

  stop(): void {
    clearInterval(this.#timer);
    byId("busy").hidden = true;
    byId("result").ariaBusy = "false";
  }
}
