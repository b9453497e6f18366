// A frame's pixels, for the CPU. A VideoFrame shows a bitmap's own bytes, with no copy.

import type { Samples, Texture } from "./messages.js";

type Bytes = Pick<Samples, "bytes" | "order">;

/** Fresh memory costs more than copying to it, and frames tend to be of one size. */
let spare: WeakRef<ArrayBuffer> | undefined;

/** Null unless the bitmap's own bytes are upright 8-bit sRGB, and this browser shows them. */
function plainFrame(bitmap: ImageBitmap): VideoFrame | null {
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

/** @internal Whether the browser knows that it has no alpha. */
export function lacksAlpha(bitmap: ImageBitmap): boolean {
  const frame = plainFrame(bitmap);
  const lacks = frame?.format?.endsWith("X") ?? false;
  frame?.close();
  return lacks;
}

function isOpaque(pixels: Uint32Array): boolean {
  let common = -1;
  for (let at = 0; at < pixels.length; ++at) {
    common &= pixels[at];
  }
  return common >>> 24 === 0xff;
}

async function ownBytes({ bitmap, isStraight }: Texture): Promise<Bytes | null> {
  const frame = plainFrame(bitmap);
  if (!frame) {
    return null;
  }
  const order = frame.format!;
  const size = bitmap.width * bitmap.height * 4;
  const last = spare?.deref();
  const bytes = last?.byteLength === size ? last : new ArrayBuffer(size);
  spare = undefined;
  await frame.copyTo(bytes).finally(() => frame.close());
  const isExact = isStraight || order.endsWith("X") || isOpaque(new Uint32Array(bytes));
  return isExact ? { bytes, order } : null;
}

/** A canvas converts anything, but is slower, and loses colour where alpha is low. */
function drawnBytes(bitmap: ImageBitmap): Bytes {
  const { width, height } = bitmap;
  const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true })!;
  context.drawImage(bitmap, 0, 0);
  return { bytes: context.getImageData(0, 0, width, height).data.buffer };
}

/** @internal */
export async function readFrame(frame: Texture): Promise<Samples> {
  const bytes = (await ownBytes(frame)) ?? drawnBytes(frame.bitmap);
  const shape = [frame.height, frame.width, 4];
  return { wire: "samples", ...bytes, dtype: "u8", shape, picture: true };
}

/** @internal For when the call is over, and its frame may have been read. */
export function closeFrame(frame: Texture & { bytes?: ArrayBuffer }): void {
  frame.bitmap.close();
  spare = frame.bytes ? new WeakRef(frame.bytes) : spare;
}
