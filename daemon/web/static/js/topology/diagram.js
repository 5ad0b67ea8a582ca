// Draws a layout, and colours its boxes by their nodes' states.

import { h, svg } from "../dom.js";
import { Scenery } from "./scenery.js";
import { Viewport } from "./viewport.js";

/** The sign in a box's corner, so that colour is not all that tells its state. */
const signs = { good: "M-4 0l3 3 5-6", bad: "M-3-3l6 6m0-6l-6 6", busy: "M0-4.5v4.5l3 2", idle: "" };

export class Diagram {
  /** @type {Map<string, {box: Api.Box, group: SVGElement, subtitle: SVGElement, sign: SVGElement, look?: string}>} */
  #boxes = new Map();
  /** @type {{edge: Api.Edge, path: SVGElement}[]} */
  #edges = [];
  #version = "";
  #content = svg("g");
  #scenery = new Scenery();
  #choose;
  #viewport;

  /** @param {(id: string) => void} choose Is told of a click on a box. */
  constructor(choose) {
    const label = "Diagram of the nodes. Arrow keys move it, plus and minus zoom, and 0 shows all.";
    const arrows = svg("defs", {}, ["hosts", "needs"].map(arrowhead));
    const frame = svg("svg", { tabindex: 0, role: "application", "aria-label": label }, arrows, this.#content);
    const viewport = new Viewport(frame, this.#content, (view) => this.#scenery.show(view));
    const zoom = h(
      "div",
      { class: "zoom" },
      h("button", { "aria-label": "Zoom out", click: () => viewport.zoom(-1) }, "−"),
      h("button", { "aria-label": "Zoom in", click: () => viewport.zoom(1) }, "+"),
      h("button", { click: () => viewport.fit() }, "Show all"),
    );
    const legend = h(
      "div",
      { class: "legend" },
      h("span", { class: "hosts" }, "runs on"),
      h("span", { class: "needs" }, "needs"),
    );
    this.element = h("div", { class: "diagram" }, frame, h("footer", {}, legend, zoom));
    this.#choose = choose;
    this.#viewport = viewport;
  }

  /** @param {Api.Layout} layout */
  draw(layout) {
    const version = JSON.stringify(layout);
    if (version === this.#version) return;
    this.#version = version;
    this.#boxes = new Map(layout.boxes.map((box) => [box.id, this.#drawBox(box)]));
    this.#edges = layout.edges.map((edge) => ({
      edge,
      path: svg("path", { class: edge.hosts ? "hosts" : "needs", d: edge.path }),
    }));
    this.#scenery = new Scenery();
    const [lines, labels, boxes] = [svg("g", { class: "edges" }), svg("g", { class: "edges" }), svg("g")];
    for (const { edge, path } of this.#edges) {
      const { label, label_x: x = 0, label_y: y = 0 } = edge;
      this.#scenery.add(lines, path, edge.path.match(/-?\d+/g)?.map(Number) ?? []);
      if (label) this.#scenery.add(labels, svg("text", { x, y }, label), [x, y]);
    }
    for (const { box, group } of this.#boxes.values()) {
      this.#scenery.add(boxes, group, [box.x, box.y, box.x + box.width, box.y + box.height]);
    }
    this.#content.replaceChildren(lines, labels, boxes);
    this.#viewport.resize(layout);
  }

  /**
   * @param {import("./finder.js").Entry[]} entries
   * @param {string} [chosen]
   */
  mark(entries, chosen) {
    for (const { node, verdict, matches } of entries) {
      const drawn = this.#boxes.get(node.id);
      const classes = `node ${verdict.tone} ${matches || chosen ? "" : "dimmed"} ${node.id === chosen ? "chosen" : ""}`;
      if (!drawn || drawn.look === classes + verdict.text) continue;
      drawn.look = classes + verdict.text;
      drawn.group.setAttribute("class", classes);
      drawn.sign.setAttribute("d", signs[verdict.tone]);
      drawn.subtitle.textContent = ["busy", "bad"].includes(verdict.tone) ? verdict.text : drawn.box.subtitle;
    }
    for (const { edge, path } of this.#edges) path.classList.toggle("chosen", edge.from === chosen || edge.to === chosen);
  }

  /** @param {string} id */
  reveal(id) {
    const drawn = this.#boxes.get(id);
    if (drawn) this.#viewport.reveal(drawn.box);
  }

  /** @param {Api.Box} box */
  #drawBox(box) {
    const subtitle = svg("text", { class: "subtitle", x: 16, y: 42 });
    const sign = svg("path");
    const group = svg(
      "g",
      { transform: `translate(${box.x} ${box.y})`, "data-node": box.id, click: () => this.#choose(box.id) },
      svg("title", {}, `${box.name} (${box.type})`),
      svg("rect", { width: box.width, height: box.height, rx: 10 }),
      svg("text", { class: "name", x: 16, y: 24 }, box.title),
      subtitle,
      svg("g", { class: "sign", transform: `translate(${box.width - 3} 3)` }, svg("circle", { r: 9 }), sign),
    );
    return { box, group, subtitle, sign };
  }
}

/** @param {string} id */
function arrowhead(id) {
  const size = { viewBox: "0 0 10 10", refX: 9, refY: 5, markerWidth: 9, markerHeight: 9, markerUnits: "userSpaceOnUse" };
  return svg("marker", { id, orient: "auto", ...size }, svg("path", { d: "M0 0L10 5L0 10z" }));
}
