// Draws the photo, its selection and whatever is being drawn on it, at most once a frame.

import { Camera } from "./camera.js";
import { $, shape } from "./dom.js";
import { Tiles } from "./tiles.js";
import { Veil } from "./veil.js";

export class Stage extends EventTarget {
  node = $("#stage");
  camera = new Camera(() => this.redraw("picture", "veil"));
  work = null;
  look = { view: "overlay", backdrop: "checker", original: false, handles: true };
  draft = null; // The edit under the pointer.
  #picture = $("#picture").getContext("2d");
  #veil = new Veil($("#veil"));
  #photo = null;
  #cutout = null;
  #matted = false; // Whether the cut-out is shown. The overlay stands in until it has arrived.
  #strokes = new Set(); // Finished, but not yet part of the picture.
  #stale = new Set();
  #veiled = null; // The revision that the veil shows.
  #frame = 0;

  constructor() {
    super();
    new ResizeObserver(([{ contentRect }]) => this.camera.resize(contentRect.width, contentRect.height)).observe(this.node);
  }

  show(work) {
    for (const tiles of [this.#photo, this.#cutout]) tiles?.close();
    this.work = work;
    this.#photo = new Tiles(work, "photo", "Loading the photo…", () => this.redraw("picture"));
    this.#cutout = new Tiles(work, "cutout", "Matting the edge…", () => this.redraw("picture"));
    this.#matted = false;
    this.#strokes.clear();
    work.addEventListener("change", () => this.redraw());
    $("#frame").setAttribute("width", work.width);
    $("#frame").setAttribute("height", work.height);
    this.camera.resize(this.node.clientWidth, this.node.clientHeight);
    this.camera.show(work);
  }

  setLook(changes) {
    if (Object.entries(changes).every(([name, value]) => this.look[name] === value)) return;
    Object.assign(this.look, changes);
    this.redraw("picture");
  }

  redraw(...layers) {
    for (const layer of layers) this.#stale.add(layer);
    if (!this.work) return;
    this.node.setAttribute("aria-busy", true);
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  #draw() {
    this.#frame = 0;
    const { work, look } = this;
    const view = this.camera.onCanvas(devicePixelRatio);
    const idle = !work.pending.length;
    const soft = look.view !== "overlay" && work.state.started;
    this.#photo.want(view);
    // Matting would hold up the strokes that are still to come.
    if (soft && idle) this.#cutout.want(view, work.state.revision);
    else this.#cutout.pause();
    const current = idle && this.#cutout.complete;
    if (this.#matted !== (soft && (this.#matted || current))) {
      this.#matted = !this.#matted;
      this.#stale.add("picture");
    }

    for (const canvas of [$("#picture"), $("#veil")]) {
      if (canvas.width === view.width && canvas.height === view.height) continue;
      Object.assign(canvas, { width: view.width, height: view.height });
      this.#stale.add("picture").add("veil");
    }
    if (this.#stale.has("picture")) this.#drawPicture(view);
    if (this.#stale.has("veil")) this.#veiled = null;
    $("#veil").hidden = look.original || this.#matted || !work.state.started;
    if (!$("#veil").hidden && this.#veiled !== work.state.revision) {
      this.#veil.draw(work, view);
      this.#veiled = work.state.revision;
    }
    if (current || !this.#matted) this.#strokes.clear();
    for (const { edit } of work.pending) if (edit?.edit === "stroke") this.#strokes.add(edit);
    this.#drawInk();

    this.#stale.clear();
    this.node.setAttribute("aria-busy", !(current && this.#photo.complete));
    this.dispatchEvent(new Event("draw"));
  }

  #drawPicture(view) {
    const context = this.#picture;
    const shown = this.#matted && !this.look.original ? this.look.view : "photo";
    context.globalCompositeOperation = "source-over";
    context.clearRect(0, 0, view.width, view.height);
    (shown === "photo" ? this.#photo : this.#cutout).draw(context, view);
    if (shown === "alpha") {
      context.globalCompositeOperation = "source-in";
      context.fillStyle = "white";
      context.fillRect(0, 0, view.width, view.height);
    }

    const backdrop = { photo: "checker", cutout: this.look.backdrop, alpha: "black" }[shown];
    const css = (length) => `${length / view.density}px`;
    $("#paper").classList.toggle("checker", backdrop === "checker");
    Object.assign($("#paper").style, {
      backgroundColor: backdrop === "checker" ? "" : backdrop,
      left: css(view.left),
      top: css(view.top),
      width: css(view.right - view.left),
      height: css(view.bottom - view.top),
    });
  }

  #drawInk() {
    const { x, y, scale } = this.camera;
    const { box, lasso } = this.draft?.edit === "enclose" ? this.draft : this.work.expected;
    const handles = this.look.handles || this.draft?.edit === "enclose";
    const strokes = [...this.#strokes, ...(this.draft?.edit === "stroke" ? [this.draft] : [])];
    const shapes = strokes.map(({ brush, points, radius }) =>
      shape("path", { class: brush, d: `${through(points)}l0 0`, "stroke-width": Math.max(2 * radius, 1 / scale) }),
    );
    if (!this.look.original && (handles || !this.#matted)) {
      const outlines = [box && `M${box.x0} ${box.y0}H${box.x1}V${box.y1}H${box.x0}Z`, lasso && `${through(lasso)}Z`];
      const d = outlines.filter(Boolean).join("");
      shapes.push(shape("path", { class: "under", d }), shape("path", { class: "ants", d }));
      if (box && handles) shapes.push(...handlesOf(box, 4.5 / scale));
    }
    $("#world").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    $("#shapes").replaceChildren(...shapes);
  }
}

/** The library's points count from the centre of a pixel, and the drawing's from its corner. */
function through(points) {
  return `M${points.map(([x, y]) => `${x + 0.5} ${y + 0.5}`).join("L")}`;
}

function handlesOf({ x0, y0, x1, y1 }, r) {
  const places = [x0, (x0 + x1) / 2, x1].flatMap((cx) => [y0, (y0 + y1) / 2, y1].map((cy) => ({ cx, cy })));
  places.splice(4, 1);
  return places.map((place) => shape("circle", { class: "handle", r, ...place }));
}
