import type { DeviceImage, Regions, Windrow } from "../windrow.js";
import { byId, counted, paint, pngOf, Settings } from "./dom.js";
import { sizeOf, type Source, videoOf } from "./sources.js";
import type { Job, Outcome, View } from "./view.js";

/** Beyond this the sliders would lag, and lines of one pixel would be too thin to see. */
const longestPreview = 1280;

const settings = new Settings("segment-form");
const canvas = byId<HTMLCanvasElement>("picture");

const enableRegions = () => (settings.input("regions").disabled = !settings.isOn("merge"));
settings.input("merge").addEventListener("input", enableRegions);
enableRegions();

/** The superpixels of a video's last frame, which hold the next one's still. */
let last: { parts: Regions<true>; wr: Windrow; source: Source; key: string } | undefined;

async function uploadScaled({ wr, source, signal }: Job): Promise<DeviceImage> {
  const [width, height] = sizeOf(source);
  const scale = longestPreview / Math.max(width, height);
  byId("full-size").hidden = scale >= 1;
  if (scale >= 1 || settings.isOn("full")) {
    return wr.upload(source.frame, { signal });
  }
  const small = await createImageBitmap(source.frame, {
    resizeWidth: Math.ceil(width * scale),
    resizeHeight: Math.ceil(height * scale),
    resizeQuality: "high",
  });
  return wr.upload(small, { signal }).finally(() => small.close());
}

async function findSuperpixels({ wr, source, signal }: Job, image: DeviceImage) {
  const options = { count: settings.number("count"), compactness: settings.number("compactness") };
  const key = JSON.stringify([options, image.shape, wr.info.kind]);
  const follows = videoOf(source) && last?.wr === wr && last.source === source && last.key === key;
  const before = last;
  last = undefined;
  try {
    const previous = follows ? before?.parts : undefined;
    const parts = await wr.superpixels(image, { ...options, previous, keep: true, signal });
    last = { parts, wr, source, key };
    return parts;
  } finally {
    before?.parts.labels.free();
  }
}

async function run(job: Job): Promise<Outcome> {
  const { wr, signal } = job;
  const merges = settings.isOn("merge");
  const show = settings.text("show");

  const kept = { keep: true, signal } as const;
  const temporaries: { free(): void }[] = [];
  const temporary = (made: DeviceImage) => (temporaries.push(made), made);
  try {
    let image = temporary(await uploadScaled(job));
    if (settings.isOn("denoise")) {
      image = temporary(await wr.denoise(image, kept));
    }
    const parts = await findSuperpixels(job, image);
    let summary = counted(parts.count, "superpixel");
    let regions = parts;
    if (merges) {
      regions = await wr.merge_regions(parts, image, { count: settings.number("regions"), ...kept });
      temporaries.push(regions.labels);
      summary += ` in ${counted(regions.count, "region")}`;
    }
    if (show !== "edges") {
      image = temporary(await wr.mean_colors(regions, image, kept));
    }
    if (show !== "colors") {
      const color = show === "both" ? "#1d2a21" : "#ffe9a8";
      image = temporary(await wr.draw_boundaries(regions, image, { color, ...kept }));
    }
    paint((await image.read({ signal })) as unknown as ImageData, canvas);
    const isScaled = image.width !== sizeOf(job.source)[0];
    return {
      summary: `${isScaled ? "scaled to " : ""}${image.width} × ${image.height}, ${summary}`,
      download: { suffix: merges ? "-regions.png" : "-superpixels.png", blob: () => pngOf(canvas) },
    };
  } finally {
    temporaries.forEach((each) => each.free());
  }
}

export const segmentView: View = {
  settings,
  stage: "picture",
  isLive: true,
  sample: "coffee.jpg",
  activity: "Segmenting",
  downloadLabel: "Download PNG",
  run,
};
