// engine.js, which Emscripten writes.

export default function createEngine(options: {
  instantiateWasm(
    imports: WebAssembly.Imports,
    ready: (instance: WebAssembly.Instance) => void,
  ): void;
}): Promise<{ link: unknown; request: unknown }>;
