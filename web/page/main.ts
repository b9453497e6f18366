// Ties the page together: which picture, which view and which device, and when to run.

import { open, type OpenOptions, type Windrow, WindrowError } from "../windrow.js";
import { byId, save } from "./dom.js";
import { segmentView } from "./segment_view.js";
import { fromCamera, fromFile, fromSample, type Source, untilDrawable, videoOf } from "./sources.js";
import { Activity, clearError, showDevice, showError, showOutcome } from "./status.js";
import { traceView } from "./trace_view.js";
import { chooseModel, upscaleView } from "./upscale_view.js";
import type { Outcome, View } from "./view.js";

const views: Record<string, View> = { segment: segmentView, trace: traceView, upscale: upscaleView };
const tabs = [...byId("tabs").querySelectorAll("button")];
const samples = [...byId("samples").querySelectorAll("button")];
const modeChoice = byId<HTMLSelectElement>("mode");
const picker = byId<HTMLInputElement>("file");
const downloadButton = byId<HTMLButtonElement>("download");

let view = segmentView;
let source: Source | undefined;
let isUsersChoice = false;
let latestPick: Promise<Source> | undefined;
let session: Promise<Windrow>;
let running: AbortController | undefined;
let isStale = false;

// Running

function offerDownload(download: Outcome["download"], name = ""): void {
  downloadButton.disabled = !download;
  downloadButton.onclick = () => {
    const stem = name.replace(/\.[^.]*$/, "");
    download?.blob().then((blob) => save(blob, stem + download.suffix), showError);
  };
}

async function runOnce(picture: Source, signal: AbortSignal): Promise<void> {
  let activity = new Activity("Starting");
  try {
    const wr = await session;
    await untilDrawable(picture, signal);
    signal.throwIfAborted();
    showDevice(wr.info);
    activity.stop();
    activity = new Activity(view.activity);
    const outcome = await view.run({ wr, source: picture, signal, progress: activity.progress });
    signal.throwIfAborted();
    const device = (outcome.download && wr.last_run?.device) || wr.info;
    const where = device.kind === "cpu" ? "CPU" : "GPU";
    showOutcome(outcome, outcome.download && `${activity.time} on the ${where}`);
    showDevice(device);
    offerDownload(outcome.download, picture.name);
  } catch (error) {
    const lostItsData = error instanceof WindrowError && error.code === "device_lost" && view.isLive;
    isStale ||= lostItsData;
    if (!signal.aborted && !lostItsData) {
      videoOf(picture)?.pause();
      showOutcome({ summary: "" });
      offerDownload(undefined);
      showError(error);
    }
  } finally {
    activity.stop();
  }
}

/** Runs the view now, or as soon as its present run ends. */
async function refresh(): Promise<void> {
  isStale = true;
  while (isStale && !running && source) {
    isStale = false;
    running = new AbortController();
    byId("again").hidden = true;
    await runOnce(source, running.signal);
    running = undefined;
  }
}

/** For a change that makes the present run's result useless. */
function restart(): void {
  running?.abort();
  clearError();
  showOutcome({ summary: "" });
  offerDownload(undefined);
  void refresh();
}

byId("cancel").onclick = () => {
  isStale = false;
  running?.abort();
  videoOf(source)?.pause();
  showOutcome({ summary: "Cancelled." });
  byId("again").hidden = false;
  byId("again").focus();
};
byId("again").onclick = restart;

for (const each of Object.values(views)) {
  if (each.isLive) {
    each.settings.form.addEventListener("input", () => void (clearError(), refresh()));
  } else {
    each.settings.form.addEventListener("change", restart);
  }
}

// The device

function openSession(): void {
  void session?.then((wr) => wr.close(), () => {});
  session = open({ mode: modeChoice.value as OpenOptions["mode"] });
  session.catch(() => (byId("device-name").textContent = byId("device-reason").textContent = ""));
}

modeChoice.onchange = () => {
  running?.abort();
  openSession();
  restart();
};

// Pictures

function follow(video: HTMLVideoElement): void {
  const onFrame = () => {
    if (video === source?.frame) {
      video.requestVideoFrameCallback(onFrame);
      if (view.isLive && !video.paused) {
        void refresh();
      }
    }
  };
  video.requestVideoFrameCallback(onFrame);
  video.onplay = video.onpause = () => {
    byId("play").textContent = videoOf(source)?.paused ? "Play" : "Pause";
  };
}

/** Only a live view plays a video. The others take the frame where it stopped. */
function playIfLive(): void {
  const video = videoOf(source);
  byId("play").hidden = !video || !view.isLive;
  if (view.isLive) {
    video?.play().catch(() => {}); // The button is there if the browser wants a click first.
  } else {
    video?.pause();
  }
}

byId("play").onclick = () => (videoOf(source)?.paused ? playIfLive() : videoOf(source)?.pause());

async function pick(loading: Promise<Source>, byUser = true): Promise<void> {
  latestPick = loading;
  try {
    const picked = await loading;
    if (latestPick !== loading) {
      return picked.close();
    }
    running?.abort();
    source?.close();
    source = picked;
  } catch (error) {
    return showError(error);
  }
  isUsersChoice ||= byUser;
  byId("name").textContent = source.name;
  samples.forEach((button) => (button.ariaPressed = `${button.dataset.sample === source?.sample}`));
  const video = videoOf(source);
  if (video) {
    follow(video);
  }
  playIfLive();
  restart();
}

function take(files: FileList | null | undefined): void {
  const all = [...(files ?? [])];
  const model = all.find((file) => /\.onnx$/i.test(file.name));
  const picture = all.find((file) => file !== model);
  if (model) {
    chooseModel(model);
    showView("upscale");
  }
  if (picture) {
    void pick(fromFile(picture));
  }
}

byId("open").onclick = () => picker.click();
byId("camera").onclick = () => pick(fromCamera());
samples.forEach((button) => (button.onclick = () => pick(fromSample(button.dataset.sample!))));
picker.onchange = () => {
  take(picker.files);
  picker.value = "";
};
document.addEventListener("paste", (event) => take(event.clipboardData?.files));
document.addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.toggle("dropping", event.dataTransfer?.types.includes("Files"));
});
document.addEventListener("dragleave", () => document.body.classList.remove("dropping"));
document.addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  take(event.dataTransfer?.files);
});

// Views

function showView(name: string): void {
  running?.abort();
  view = views[name];
  history.replaceState(null, "", view === segmentView ? location.pathname : `#${name}`);
  for (const tab of tabs) {
    const isShown = tab.dataset.view === name;
    tab.ariaSelected = `${isShown}`;
    tab.tabIndex = isShown ? 0 : -1;
    views[tab.dataset.view!].settings.form.hidden = !isShown;
  }
  byId("work").setAttribute("aria-labelledby", `${name}-tab`);
  byId("picture").hidden = view.stage !== "picture";
  byId("compare").hidden = view.stage !== "compare";
  downloadButton.textContent = view.downloadLabel;
  if (isUsersChoice) {
    playIfLive();
    restart();
  } else {
    showOutcome({ summary: "" });
    offerDownload(undefined);
    void pick(fromSample(view.sample), false);
  }
}

tabs.forEach((tab, index) => {
  tab.onclick = () => showView(tab.dataset.view!);
  tab.onkeydown = (event) => {
    const steps: Record<string, number | undefined> = { ArrowRight: 1, ArrowLeft: tabs.length - 1 };
    const step = steps[event.key];
    if (step) {
      const next = tabs[(index + step) % tabs.length];
      next.focus();
      next.click();
    }
  };
});

openSession();
const asked = location.hash.slice(1);
showView(Object.hasOwn(views, asked) ? asked : "segment");
