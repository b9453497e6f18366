import { messageOf, WindrowError } from "./error.js";
import type { GpuDescription } from "./messages.js";

export interface OpenOptions {
  /** "auto" takes a hardware GPU, or else the CPU. "gpu" takes a software adapter too. */
  mode?: "auto" | "gpu" | "cpu";
  power?: "high_performance" | "low_power";
  /** Your own device, to share with Windrow. It is used whatever its kind, and never destroyed. */
  device?: GPUDevice;
}

/** @internal */
export interface Choice {
  device: GPUDevice | null;
  gpu: GpuDescription | null;
  prefersGpu: boolean;
  reason: string;
}

const wantedFeatures = ["shader-f16", "subgroups"];

/** WebGPU's limits are getters of a prototype. */
function plainLimits(limits: Record<string, number>): Record<string, number> {
  const plain: Record<string, number> = {};
  for (const name in limits) {
    plain[name] = limits[name];
  }
  return plain;
}

function describe(device: GPUDevice): GpuDescription {
  const { description, vendor, architecture, isFallbackAdapter } = device.adapterInfo;
  return {
    name: description || `${vendor} ${architecture}`.trim() || "GPU",
    software: isFallbackAdapter === true,
    features: [...device.features],
    limits: plainLimits(device.limits),
  };
}

/** A device, or else why there is none. */
async function findDevice({ power, device }: OpenOptions): Promise<GPUDevice | string> {
  if (!navigator.gpu) {
    return isSecureContext
      ? "this browser has no WebGPU"
      : "WebGPU needs a page that is served by HTTPS or from localhost";
  }
  if (!("Suspending" in WebAssembly)) {
    return "this browser has no JSPI, which WebAssembly needs to wait for WebGPU";
  }
  if (device) {
    return device;
  }
  try {
    const powerPreference = power === "low_power" ? "low-power" : "high-performance";
    const adapter = await navigator.gpu.requestAdapter({ powerPreference });
    if (!adapter) {
      return "no WebGPU adapter was found";
    }
    return await adapter.requestDevice({
      label: "windrow",
      requiredFeatures: wantedFeatures.filter((feature) => adapter.features.has(feature)),
      requiredLimits: plainLimits(adapter.limits),
    });
  } catch (error) {
    return `the GPU could not be opened: ${messageOf(error)}`;
  }
}

function check(options: OpenOptions): void {
  const refuse = (what: string) => new WindrowError("invalid_argument", `open: ${what}`);
  const choices: Record<string, unknown[]> = {
    mode: ["auto", "gpu", "cpu"],
    power: ["high_performance", "low_power"],
  };
  for (const [name, value] of Object.entries(options)) {
    if (name !== "device" && !Object.hasOwn(choices, name)) {
      throw refuse(`there is no option "${name}"; it has mode, power, device`);
    }
    if (name !== "device" && value !== undefined && !choices[name].includes(value)) {
      throw refuse(`${name} must be one of ${choices[name].join(", ")}, got "${value}"`);
    }
  }
  if (options.device && !options.device.queue) {
    throw refuse("device must be a GPUDevice");
  }
  if (options.device && options.mode === "cpu") {
    throw refuse('a device cannot be given with the mode "cpu"');
  }
}

/** @internal */
export async function chooseDevice(options: OpenOptions): Promise<Choice> {
  check(options);
  const found = options.mode === "cpu" ? "the CPU was asked for" : await findDevice(options);
  if (typeof found === "string") {
    if (options.mode === "gpu") {
      throw new WindrowError("no_adapter", `open: ${found}`);
    }
    return { device: null, gpu: null, prefersGpu: false, reason: found };
  }
  const gpu = describe(found);
  const isAskedFor = options.mode === "gpu" || Boolean(options.device);
  const reason = isAskedFor
    ? "a GPU was asked for"
    : gpu.software
      ? "the only WebGPU adapter is a software one, which is slower than the CPU"
      : "it is the best hardware GPU";
  return { device: found, gpu, prefersGpu: isAskedFor || !gpu.software, reason };
}
