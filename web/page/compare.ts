// A before and an after, which zoom and pan together.

import { byId } from "./dom.js";

const mostZoom = 64;
const zoomStep = 1.5;
const panStep = 40;

const root = byId("compare");
const viewport = byId("viewport");
const divider = byId<HTMLInputElement>("divider");

let size = { width: 1, height: 1 };
/** 1 fits the view. */
let zoom = 1;
/** The point of the picture that is in the middle of the view, in shares of its sides. */
let middle = { x: 0.5, y: 0.5 };

const clamp = (value: number, low: number, high: number) => Math.min(Math.max(value, low), high);

function shownSize() {
  const fit = Math.min(viewport.clientWidth / size.width, viewport.clientHeight / size.height);
  return { width: size.width * fit * zoom, height: size.height * fit * zoom };
}

function layOut(): void {
  const { width, height } = shownSize();
  if (width === 0) {
    return;
  }
  const within = (at: number, shown: number, room: number) => {
    const margin = Math.min(room / shown / 2, 0.5);
    return clamp(at, margin, 1 - margin);
  };
  middle = {
    x: within(middle.x, width, viewport.clientWidth),
    y: within(middle.y, height, viewport.clientHeight),
  };
  // Sizes, and not a transform, so that an SVG is drawn afresh at each zoom.
  const left = viewport.clientWidth / 2 - middle.x * width;
  const top = viewport.clientHeight / 2 - middle.y * height;
  for (const [name, pixels] of Object.entries({ left, top, width, height })) {
    viewport.style.setProperty(`--${name}`, `${pixels}px`);
  }
  viewport.classList.toggle("zoomed", zoom > 1);
  viewport.classList.toggle("magnified", width > 1.5 * size.width);
  byId("zoom-fit").textContent = `${Math.round((100 * width) / size.width)}%`;
}

function pan(right: number, down: number): void {
  const { width, height } = shownSize();
  middle = { x: middle.x - right / width, y: middle.y - down / height };
  layOut();
}

/** Keeps what is under the pointer where it is. */
function zoomBy(factor: number, pointer?: { clientX: number; clientY: number }): void {
  const box = viewport.getBoundingClientRect();
  const x = pointer ? pointer.clientX - box.left - box.width / 2 : 0;
  const y = pointer ? pointer.clientY - box.top - box.height / 2 : 0;
  const before = zoom;
  zoom = clamp(zoom * factor, 1, mostZoom);
  pan(x * (1 - zoom / before), y * (1 - zoom / before));
}

const keys: Record<string, (() => void) | undefined> = {
  "+": () => zoomBy(zoomStep),
  "=": () => zoomBy(zoomStep),
  "-": () => zoomBy(1 / zoomStep),
  "0": () => zoomBy(0),
  ArrowLeft: () => pan(panStep, 0),
  ArrowRight: () => pan(-panStep, 0),
  ArrowUp: () => pan(0, panStep),
  ArrowDown: () => pan(0, -panStep),
};

viewport.addEventListener("keydown", (event) => {
  const action = keys[event.key];
  if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
    event.preventDefault();
    action();
  }
});
byId("zoom-in").onclick = keys["+"]!;
byId("zoom-out").onclick = keys["-"]!;
byId("zoom-fit").onclick = keys["0"]!;

viewport.addEventListener("wheel", (event) => {
  // With nothing left to zoom out of, the page scrolls.
  if (zoom > 1 || event.deltaY < 0) {
    event.preventDefault();
    zoomBy(Math.exp(-clamp(event.deltaY, -100, 100) / 300), event);
  }
});

const pointers = new Map<number, PointerEvent>();
viewport.onpointerdown = (event) => {
  viewport.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
};
viewport.onlostpointercapture = (event) => pointers.delete(event.pointerId);
viewport.onpointermove = (event) => {
  const last = pointers.get(event.pointerId);
  if (!last) {
    return;
  }
  const other = [...pointers.values()].find((each) => each !== last);
  if (other) {
    const apart = (from: PointerEvent) => Math.hypot(from.x - other.x, from.y - other.y) || 1;
    zoomBy(apart(event) / apart(last), other);
  } else {
    pan(event.x - last.x, event.y - last.y);
  }
  pointers.set(event.pointerId, event);
};

divider.oninput = () => root.style.setProperty("--divider", `${divider.value}%`);
new ResizeObserver(layOut).observe(viewport);

/** Keeps the zoom if the picture is as large as the one before. */
export function showBefore(picture: HTMLCanvasElement): void {
  if (picture.width !== size.width || picture.height !== size.height) {
    size = { width: picture.width, height: picture.height };
    zoom = 1;
  }
  byId("before").replaceChildren(picture);
  byId("after").replaceChildren();
  root.classList.remove("paired");
  layOut();
}

export function showAfter(picture: HTMLElement): void {
  byId("after").replaceChildren(picture);
  root.classList.add("paired");
}
