// Leads through a request one card at a time.

import { addressOf } from "../addresses.js";
import { h, swap } from "../dom.js";
import { linkButton } from "./widgets.js";

/** @param {string} title @param {(import("../dom.js").Child | import("../dom.js").Child[])[]} children */
export function card(title, ...children) {
  return h("section", { class: "card stack" }, h("h2", { tabindex: -1 }, title), ...children);
}

/**
 * Puts the next step in place of this one, which stays as it is for the way back.
 * @param {HTMLElement} step
 * @param {(back: HTMLElement) => HTMLElement | Promise<HTMLElement>} makeNext
 */
export async function advance(step, makeNext) {
  /** @type {HTMLElement} */
  const back = h("button", { type: "button", click: () => swap(back.closest("section") ?? back, step) }, "Back");
  swap(step, await makeNext(back));
}

/** The way out of a request. @param {string} [name] The deployment's. @param {import("../drafts.js").Draft[]} drafts */
export function cancel(name, ...drafts) {
  const link = linkButton("Cancel", name ? addressOf(name) : "#/");
  for (const draft of drafts) link.addEventListener("click", () => draft.discard());
  return link;
}
