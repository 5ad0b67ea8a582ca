// Keeps only the parts of a drawing that are in view in the document, so that a large one moves
// quickly. Hiding them would not do: Chromium lays out the text of a hidden group all the same.

/** @typedef {{left: number, top: number, right: number, bottom: number}} Area */

/** More than any part sticks out of its area, such as half a label. */
const overhang = 100;

export class Scenery {
  /** @type {{layer: SVGElement, element: SVGElement, area: Area}[]} */
  #parts = [];

  /** @param {SVGElement} layer @param {SVGElement} element @param {number[]} points Its corners or bends, as x and y in turn. */
  add(layer, element, points) {
    const [xs, ys] = [0, 1].map((axis) => points.filter((_, i) => i % 2 === axis));
    const area = { left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) };
    this.#parts.push({ layer, element, area });
  }

  /** @param {Area} view */
  show({ left, top, right, bottom }) {
    for (const { layer, element, area } of this.#parts) {
      const distance = Math.max(left - area.right, area.left - right, top - area.bottom, area.top - bottom);
      if (distance > overhang) element.remove();
      else if (!element.parentNode) layer.append(element);
    }
  }
}
