// Pans and zooms a drawing, by pointer and by keyboard.

const largestScale = 2.5;
const largestFit = 1.25;
/** Below this scale, text cannot be read. */
const readableScale = 0.4;
const keyStep = 60;
const zoomStep = 1.3;

export class Viewport {
  #x = 0;
  #y = 0;
  #scale = 1;
  #size = { width: 1, height: 1 };
  /** Until the user moves it, the drawing follows the size of its frame. */
  #isFitted = true;
  #frame;
  #content;
  #moved;

  /**
   * @param {SVGSVGElement} frame
   * @param {SVGGElement} content
   * @param {(view: import("./scenery.js").Area) => void} moved Is told which part of the drawing is in view.
   */
  constructor(frame, content, moved) {
    this.#moved = moved;
    this.#frame = frame;
    this.#content = content;
    frame.addEventListener("keydown", (event) => this.#key(event));
    frame.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    frame.addEventListener("pointerdown", (event) => this.#drag(event));
    new ResizeObserver(() => this.resize(this.#size)).observe(frame);
  }

  /** @param {{width: number, height: number}} size The drawing's. */
  resize(size) {
    this.#size = size;
    if (this.#isFitted) this.fit();
    else this.#pan(0, 0);
  }

  fit() {
    this.#centre(this.#size.width / 2, this.#size.height / 2, this.#fittingScale());
    this.#isFitted = true;
  }

  /** Brings a box into view, large enough to read. @param {Api.Box} box */
  reveal({ x, y, width, height }) {
    if (this.#isFitted && this.#fittingScale() >= 1.5 * readableScale) return;
    this.#centre(x + width / 2, y + height / 2, Math.max(this.#scale, 0.9));
  }

  /** Zooms by a number of steps around a point of the frame, or its middle. @param {number} steps */
  zoom(steps, x = this.#frame.clientWidth / 2, y = this.#frame.clientHeight / 2) {
    const scale = Math.min(largestScale, Math.max(this.#fittingScale() / 2, this.#scale * zoomStep ** steps));
    const factor = scale / this.#scale;
    this.#place(x - (x - this.#x) * factor, y - (y - this.#y) * factor, scale);
  }

  #fittingScale() {
    return Math.min(largestFit, this.#frame.clientWidth / this.#size.width, this.#frame.clientHeight / this.#size.height) || 1;
  }

  /** @param {number} x @param {number} y @param {number} scale */
  #centre(x, y, scale) {
    this.#place(this.#frame.clientWidth / 2 - x * scale, this.#frame.clientHeight / 2 - y * scale, scale);
  }

  /** @param {number} x @param {number} y */
  #pan(x, y) {
    this.#place(this.#x + x, this.#y + y, this.#scale);
  }

  /** @param {number} x @param {number} y @param {number} scale */
  #place(x, y, scale) {
    const { clientWidth, clientHeight } = this.#frame;
    this.#moved({ left: -x / scale, top: -y / scale, right: (clientWidth - x) / scale, bottom: (clientHeight - y) / scale });
    [this.#x, this.#y, this.#scale, this.#isFitted] = [x, y, scale, false];
    this.#content.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
    this.#content.classList.toggle("far", scale < readableScale);
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    /** @type {Record<string, () => void>} */
    const moves = {
      ArrowLeft: () => this.#pan(keyStep, 0),
      ArrowRight: () => this.#pan(-keyStep, 0),
      ArrowUp: () => this.#pan(0, keyStep),
      ArrowDown: () => this.#pan(0, -keyStep),
      "+": () => this.zoom(1),
      "=": () => this.zoom(1),
      "-": () => this.zoom(-1),
      0: () => this.fit(),
    };
    if (!moves[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    moves[event.key]();
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.#frame.getBoundingClientRect();
    this.zoom(Math.max(-1, Math.min(1, -event.deltaY / 60)), event.clientX - left, event.clientY - top);
  }

  /** @param {PointerEvent} start */
  #drag(start) {
    if (start.button !== 0 || !start.isPrimary) return;
    const [x, y] = [this.#x - start.clientX, this.#y - start.clientY];
    const drag = new AbortController();
    /** @param {PointerEvent} event */
    const move = ({ pointerId, clientX, clientY }) => {
      const isTremor = Math.hypot(clientX - start.clientX, clientY - start.clientY) < 4;
      if (pointerId !== start.pointerId || (isTremor && !this.#frame.hasPointerCapture(pointerId))) return;
      this.#frame.setPointerCapture(pointerId); // So the drag does not end in a click on a node.
      this.#place(x + clientX, y + clientY, this.#scale);
    };
    addEventListener("pointermove", move, { signal: drag.signal });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => drag.abort(), { signal: drag.signal });
  }
}
