// A frame's pixels, for the CPU. A VideoFrame shows a bitmap's own bytes, with no copy.

import type { Texture } from "./messages.js";

/** Null unless the bitmap's own bytes are upright 8-bit sRGB, and this browser shows them. */
function plainFrame(bitmap: Texture["bitmap"]): VideoFrame | null {
  let frame: VideoFrame & { rotation?: number; flip?: boolean };
  try {
    frame = new VideoFrame(bitmap, { timestamp: 0 });
  } catch {
    return null;
  }
  const { format, colorSpace, rotation, flip } = frame;
  const isSrgb = colorSpace.primaries === "bt709" && colorSpace.transfer === "iec61966-2-1";
  if (/^(RGB|BGR)[AX]$/.test(format ?? "") && isSrgb && !rotation && !flip) {
    return frame;
  }
  frame.close();
  return null;
}

/** @internal Null unless the browser also knows that it has no alpha. */
export function opaqueFrame(bitmap: ImageBitmap): VideoFrame | null {
  const frame = plainFrame(bitmap);
  if (frame?.format?.endsWith("X")) {
    return frame;
  }
  frame?.close();
  return null;
}

function isOpaque(bytes: Uint8Array): boolean {
  const pixels = new Int32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4);
  let common = -1;
  for (let at = 0; at < pixels.length; ++at) {
    common &= pixels[at];
  }
  return common >>> 24 === 0xff;
}

/** Returns the order of the channels, or null if these bytes will not do. */
async function copyOwnBytes(given: Texture, to: Uint8Array): Promise<string | null> {
  const frame = plainFrame(given.bitmap);
  if (!frame) {
    return null;
  }
  const order = frame.format!;
  await frame.copyTo(to).finally(() => frame.close());
  return given.isStraight || order.endsWith("X") || isOpaque(to) ? order : null;
}

/** @internal Returns the order of the channels, such as "BGRX", where X is no alpha. */
export async function readFrame(frame: Texture, to: Uint8Array): Promise<string> {
  const order = await copyOwnBytes(frame, to);
  if (order) {
    return order;
  }
  // A canvas converts anything, but is slower, and loses colour where alpha is low.
  const { bitmap, width, height } = frame;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
  context.drawImage(bitmap, 0, 0);
  to.set(context.getImageData(0, 0, width, height).data);
  return "RGBA";
}
