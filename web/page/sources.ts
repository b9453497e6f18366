// Where pictures come from: files, samples and the camera.

import { max_pixels } from "../windrow.js";

export interface Source {
  name: string;
  frame: ImageBitmap | HTMLVideoElement;
  /** The name of its file, if it is one of the page's own. */
  sample?: string;
  close(): void;
}

export function sizeOf({ frame }: Source): [width: number, height: number] {
  return frame instanceof ImageBitmap
    ? [frame.width, frame.height]
    : [frame.videoWidth, frame.videoHeight];
}

export function videoOf(source: Source | undefined): HTMLVideoElement | undefined {
  return source?.frame instanceof HTMLVideoElement ? source.frame : undefined;
}

/** A video has no frame to give while it seeks, as it does at the end of each loop. */
export async function untilDrawable(source: Source, signal: AbortSignal): Promise<void> {
  const video = videoOf(source);
  while (video && video.readyState < video.HAVE_CURRENT_DATA && !signal.aborted) {
    await new Promise(requestAnimationFrame);
  }
}

/** A canvas with the picture, or the video's present frame. */
export function stillOf(source: Source): HTMLCanvasElement {
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = sizeOf(source);
  canvas.getContext("2d")!.drawImage(source.frame, 0, 0);
  return canvas;
}

async function fromPicture(name: string, url: string): Promise<Source> {
  const unreadable = new Error(
    `“${name}” is not a picture that this browser can read. Try PNG, JPEG or WebP.`,
  );
  const image = new Image();
  await new Promise((resolve, reject) => {
    image.onload = resolve;
    image.onerror = () => reject(unreadable);
    image.src = url;
  });
  // Its header is read by now, but not its pixels.
  if (image.width * image.height > max_pixels) {
    throw new Error(
      `“${name}” is ${image.width} × ${image.height}, which is too large. ` +
        `The limit in a browser is ${max_pixels.toLocaleString("en")} pixels.`,
    );
  }
  const frame = await createImageBitmap(image, { premultiplyAlpha: "none" }).catch(() => {
    throw unreadable;
  });
  return { name, frame, close: () => frame.close() };
}

async function fromVideo(name: string, from: Partial<HTMLVideoElement>, stop: () => void) {
  const frame = Object.assign(document.createElement("video"), from);
  frame.muted = frame.loop = frame.playsInline = true;
  frame.preload = "auto"; // Or a browser may say that it has a frame before decoding one.
  const close = () => {
    frame.pause();
    stop();
  };
  await new Promise((resolve) => (frame.onloadeddata = frame.onerror = resolve));
  if (frame.error || frame.videoWidth === 0) {
    close();
    throw new Error(`“${name}” is not a video that this browser can play. Try MP4 or WebM.`);
  }
  return { name, frame, close };
}

export function fromFile(file: File): Promise<Source> {
  const url = URL.createObjectURL(file);
  const revoke = () => URL.revokeObjectURL(url);
  return file.type.startsWith("video/")
    ? fromVideo(file.name, { src: url }, revoke)
    : fromPicture(file.name, url).finally(revoke);
}

export async function fromSample(sample: string): Promise<Source> {
  const url = new URL(`samples/${sample}`, import.meta.url).href;
  return { ...(await fromPicture(sample.replace(/\..*/, ""), url)), sample };
}

export async function fromCamera(): Promise<Source> {
  if (!navigator.mediaDevices) {
    throw new Error("The camera needs a page that is served by HTTPS or from localhost.");
  }
  const stream = await navigator.mediaDevices
    .getUserMedia({ video: { width: { ideal: 960 }, facingMode: "environment" } })
    .catch((error: Error) => {
      throw new Error(`The camera could not be opened: ${error.message}.`);
    });
  const stop = () => stream.getTracks().forEach((track) => track.stop());
  return fromVideo("camera", { srcObject: stream }, stop);
}
