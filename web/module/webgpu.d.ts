// What this folder calls by name of WebGPU and JSPI, which TypeScript 5.9 does not declare.

interface GPUAdapter {
  features: Set<string>;
  limits: Record<string, number>;
  requestDevice(descriptor: object): Promise<GPUDevice>;
}

interface GPUDevice {
  adapterInfo: Record<"vendor" | "architecture" | "description", string> & {
    isFallbackAdapter?: boolean;
  };
  features: Set<string>;
  limits: Record<string, number>;
  lost: Promise<{ message: string }>;
  queue: { copyExternalImageToTexture(from: object, to: object, size: number[]): void };
  createTexture(descriptor: object): { destroy(): void };
  pushErrorScope(filter: string): void;
  popErrorScope(): Promise<GPUError | null>;
  destroy(): void;
}

interface GPUBuffer {
  size: number;
  usage: number;
  mapAsync(mode: number): Promise<void>;
  getMappedRange(): ArrayBuffer;
  unmap(): void;
}

interface Navigator {
  gpu?: { requestAdapter(options: object): Promise<GPUAdapter | null> };
}

declare const GPUMapMode: Record<"READ", number>;
declare const GPUTextureUsage: Record<"COPY_SRC" | "COPY_DST" | "RENDER_ATTACHMENT", number>;

declare namespace WebAssembly {
  const Suspending: new (wait: () => Promise<void>) => Function;
  function promising(exported: ExportValue): () => Promise<void>;
}
