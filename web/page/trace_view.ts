import type { TracePreset } from "../windrow.js";
import { showAfter, showBefore } from "./compare.js";
import { counted, Settings } from "./dom.js";
import { stillOf } from "./sources.js";
import type { Job, Outcome, View } from "./view.js";

const kinds = { art: "an illustration", line: "a line drawing", pixel: "pixel art", photo: "a photo" };

const settings = new Settings("trace-form");
let shownUrl = "";

async function run({ wr, source, signal }: Job): Promise<Outcome> {
  showBefore(stillOf(source));
  const drawing = await wr.trace(source.frame, {
    preset: settings.text<TracePreset>("preset"),
    detail: settings.number("detail"),
    colors: settings.number("colors"),
    remove_background: settings.isOn("remove_background"),
    cutout: settings.isOn("cutout"),
    centerline: settings.isOn("centerline"),
    signal,
  });
  const svg = new Blob([drawing.svg], { type: "image/svg+xml" });
  URL.revokeObjectURL(shownUrl);
  shownUrl = URL.createObjectURL(svg);
  showAfter(Object.assign(new Image(), { src: shownUrl, alt: "The traced drawing" }));
  const kilobytes = (svg.size / 1000).toFixed(1);
  return {
    summary: `${counted(drawing.path_count, "path")} in ${kilobytes} kB, as ${kinds[drawing.preset]}`,
    notes: drawing.notes,
    download: { suffix: ".svg", blob: async () => svg },
  };
}

export const traceView: View = {
  settings,
  stage: "compare",
  isLive: false,
  sample: "badge.svg",
  activity: "Tracing",
  downloadLabel: "Download SVG",
  run,
};
