// Puts the diagram beside the list of nodes, or the chosen node.

import { addressOf } from "../addresses.js";
import { bind, h } from "../dom.js";
import { errorNotice, warningNotice } from "../parts/problems.js";
import { empty } from "../parts/widgets.js";
import { Diagram } from "./diagram.js";
import { Finder } from "./finder.js";
import { nodePanel } from "./node.js";

/** @param {import("../live.js").Live} live @param {AbortSignal} signal @param {string} [chosen] A node's ID. */
export function topologyView(live, signal, chosen) {
  const diagram = new Diagram(choose);
  const finder = new Finder(mark, choose);
  let panel = chosen ? nodePanel(live, chosen, choose) : undefined;
  const side = h("aside", { "aria-label": "Nodes" }, (panel ?? finder).element);
  const board = h("div", { class: "card topology" }, diagram.element, side);
  const notices = h("div", { class: "stack" });
  const showNotices = bind(notices, () => [
    Boolean(live.undrawable) && errorNotice(live.undrawable),
    !live.undrawable && board.hidden && empty("Nothing is deployed"),
    live.isPreview && !live.isBusy && h("p", { class: "notice" }, "Nothing is deployed. This is what a deploy would create."),
    live.isPreview && warningNotice(live.drawn?.service.warnings),
  ]);

  /** @param {string} [id] */
  function choose(id) {
    chosen = id;
    panel = id ? nodePanel(live, id, choose) : undefined;
    history.replaceState(null, "", addressOf(live.deployment.name, "nodes", ...(id ? [id] : [])));
    side.replaceChildren((panel ?? finder).element);
    (panel ?? finder).focus();
    panel?.reload();
    mark();
    if (id) diagram.reveal(id);
  }

  function mark() {
    diagram.mark(finder.update(live), chosen);
  }

  /** @param {KeyboardEvent} event */
  function shortcut(event) {
    if (!["/", "Escape"].includes(event.key) || event.target instanceof HTMLInputElement) return;
    event.preventDefault();
    choose();
  }

  live.followSource();
  addEventListener("keydown", shortcut, { signal });
  requestAnimationFrame(() => chosen && diagram.reveal(chosen)); // By then the diagram has its size.
  /** @type {Api.DrawnService | undefined} */
  let drawn;
  live.watch(() => {
    if (live.drawn && live.drawn !== drawn) diagram.draw(live.drawn.layout);
    drawn = live.drawn;
    board.hidden = !drawn?.service.nodes.length;
    showNotices([
      String(live.undrawable),
      live.undrawable,
      live.isPreview && drawn?.service.warnings,
      board.hidden,
      live.isPreview,
      live.isBusy,
    ]);
    panel?.reload();
    mark();
  });
  return h("div", { class: "stack grow" }, notices, board);
}
