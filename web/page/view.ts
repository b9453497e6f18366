import type { Windrow } from "../windrow.js";
import type { Settings } from "./dom.js";
import type { Source } from "./sources.js";

export interface Job {
  wr: Windrow;
  source: Source;
  signal: AbortSignal;
  progress(done: number, total: number): void;
}

export interface Outcome {
  summary: string;
  notes?: string[];
  /** Absent if nothing was computed. `suffix` follows the source's name. */
  download?: { suffix: string; blob(): Promise<Blob> };
}

export interface View {
  settings: Settings;
  /** The id of the element that it draws in. */
  stage: "picture" | "compare";
  /** Whether it follows sliders as they move, and video as it plays. */
  isLive: boolean;
  /** Shown until the user picks a picture. */
  sample: string;
  activity: string;
  downloadLabel: string;
  run(job: Job): Promise<Outcome>;
}
