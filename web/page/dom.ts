export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

/** A view's controls, by their names. Each slider's value is shown beside its label. */
export class Settings {
  readonly form: HTMLFormElement;

  constructor(id: string) {
    this.form = byId(id);
    this.form.addEventListener("submit", (event) => event.preventDefault());
    for (const slider of this.form.querySelectorAll<HTMLInputElement>("[type=range]")) {
      const output = slider.parentElement!.querySelector("output")!;
      const show = () => (output.value = (slider.value === "0" && output.dataset.zero) || slider.value);
      // A label would otherwise name its first control, which is the output.
      slider.id = `${id}-${slider.name}`;
      (slider.parentElement as HTMLLabelElement).htmlFor = slider.id;
      output.ariaHidden = "true";
      slider.addEventListener("input", show);
      show();
    }
  }

  input(name: string): HTMLInputElement {
    return this.form.elements.namedItem(name) as HTMLInputElement;
  }

  number(name: string): number {
    return this.input(name).valueAsNumber;
  }

  isOn(name: string): boolean {
    return this.input(name).checked;
  }

  text<T extends string>(name: string): T {
    return this.input(name).value as T;
  }
}

export function paint(pixels: ImageData, canvas = document.createElement("canvas")) {
  if (canvas.width !== pixels.width || canvas.height !== pixels.height) {
    canvas.width = pixels.width;
    canvas.height = pixels.height;
  }
  canvas.getContext("2d")!.putImageData(pixels, 0, 0);
  return canvas;
}

export function pngOf(canvas: HTMLCanvasElement): Promise<Blob> {
  return new Promise((resolve, reject) => {
    const tooLarge = new Error("The picture is too large for this browser to save.");
    canvas.toBlob((blob) => (blob ? resolve(blob) : reject(tooLarge)));
  });
}

export function save(blob: Blob, name: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function counted(count: number, thing: string): string {
  return `${count.toLocaleString("en")} ${thing}${count === 1 ? "" : "s"}`;
}
