import type { Model, ModelOptions, Windrow } from "../windrow.js";
import { showAfter, showBefore } from "./compare.js";
import { byId, paint, pngOf, Settings } from "./dom.js";
import { stillOf } from "./sources.js";
import type { Job, Outcome, View } from "./view.js";

const settings = new Settings("upscale-form");
const picker = byId<HTMLInputElement>("model-file");

let chosen: File | undefined;
let loaded: { model: Model; file: File; wr: Windrow; precision?: string } | undefined;

export function chooseModel(file: File): void {
  chosen = file;
  byId("model-name").textContent = file.name;
}

byId("open-model").onclick = () => picker.click();
// The event then bubbles to the form, which runs the view.
picker.onchange = () => {
  if (picker.files?.[0]) {
    chooseModel(picker.files[0]);
  }
  picker.value = "";
};

async function load({ wr, signal }: Job, file: File): Promise<Model> {
  const precision: ModelOptions["precision"] = settings.text<"auto">("precision");
  if (loaded?.file !== file || loaded.wr !== wr || loaded.precision !== precision) {
    const model = await wr.model(file, { precision, signal });
    loaded?.model.free();
    loaded = { model, file, wr, precision };
  }
  return loaded.model;
}

async function run(job: Job): Promise<Outcome> {
  const { wr, source, signal, progress } = job;
  const before = stillOf(source);
  showBefore(before);
  if (!chosen) {
    const why = `Upscaling needs a GPU, but ${wr.info.reason}.`;
    return { summary: wr.device ? "Open an ONNX model to upscale it." : why };
  }
  const model = await load(job, chosen);
  const tile = settings.number("tile");
  const after = paint(await wr.upscale(source.frame, model, { tile, progress, signal }));
  showAfter(after);
  return {
    summary: `${before.width} × ${before.height} to ${after.width} × ${after.height}`,
    notes: wr.last_run?.notes,
    download: { suffix: `-x${model.info.scale}.png`, blob: () => pngOf(after) },
  };
}

export const upscaleView: View = {
  settings,
  stage: "compare",
  isLive: false,
  sample: "cat.jpg",
  activity: "Upscaling",
  downloadLabel: "Download PNG",
  run,
};
