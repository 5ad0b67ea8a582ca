// Has opera forget a node that is gone for good.

import { h } from "../dom.js";
import { goTo, launch } from "../launch.js";
import { cancel, card } from "../parts/steps.js";
import { actions, checkbox, form } from "../parts/widgets.js";
import { few } from "../words.js";

/** @param {import("../live.js").Live} live @param {string} node Its ID or name, or that of a left-over. */
export async function forgetView({ deployment: { name }, drawn }, node) {
  const nodes = drawn?.service.nodes ?? [];
  const known = nodes.find((other) => other.id === node || other.name === node);
  const [title, guests] = [known?.name ?? node, known ? guestsOf(known, nodes) : []];
  async function forget() {
    goTo(name, await launch(name, { command: "forget", node }));
  }
  return card(
    `Forget ${title}`,
    h("p", {}, "opera drops its record, and runs nothing. If the service still has it, the next update creates it anew."),
    guests.length > 0 && h("p", {}, `What runs on it is forgotten too: ${few(guests)}.`),
    form(
      forget,
      checkbox(
        h("input", { type: "checkbox", required: true }),
        "I understand that opera will never delete what is left of it",
        "notice bad",
      ),
      actions(h("button", { class: "danger" }, `Forget ${title}`), cancel(name)),
    ),
  );
}

/** @param {Api.Node} host @param {Api.Node[]} nodes @returns {string[]} */
function guestsOf(host, nodes) {
  const direct = nodes.filter(
    ({ state, requirements }) => state && requirements?.some(({ hosts, target }) => hosts && target === host.id),
  );
  return direct.flatMap((guest) => [guest.name, ...guestsOf(guest, nodes)]);
}
