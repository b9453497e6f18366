// Compiled against the packed module, and never run.

import { type DeviceImage, open, WindrowError } from "windrow";

declare const bitmap: ImageBitmap;
declare const context: CanvasRenderingContext2D;

const wr = await open({ mode: "auto" });
const labels: Uint32Array = (await wr.superpixels(bitmap, { count: 400 })).labels;
const clean: DeviceImage = await wr.denoise(bitmap, { keep: true });
const parts = await wr.slic(clean, { keep: true });
const buffer: GPUBuffer | null = parts.labels.buffer;
context.putImageData(await wr.draw_boundaries(parts, bitmap), 0, 0);
const svg: string = (await wr.trace(clean, { preset: "art" })).svg;
const isLost = (error: unknown) => error instanceof WindrowError && error.code === "device_lost";

// @ts-expect-error
await wr.denoise(bitmap, { sigmaColor: 9 });
// @ts-expect-error
await wr.superpixels(bitmap, { previous: await wr.superpixels(bitmap) });
