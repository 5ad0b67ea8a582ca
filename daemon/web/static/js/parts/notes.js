// Shows what a run has said along its way, such as why it passed over a trigger.

import { h } from "../dom.js";
import { read } from "../stream.js";
import { capitalised } from "../words.js";
import { errorNotice, warningNotice } from "./problems.js";

/** @param {string} path The run's. @param {AbortSignal} signal */
export function runNotes(path, signal) {
  const element = h("div", { class: "stack close" });
  /** @param {string} name @param {Api.Event} event */
  function receive(name, event) {
    if (name !== "progress" || !["note", "warning"].includes(event.kind)) return;
    const look = event.kind === "warning" ? "notice busy" : "notice";
    element.append(warningNotice(event.problems) || h("p", { class: look }, capitalised(event.text ?? "")));
  }
  read(`${path}/events`, signal, receive).catch((error) => signal.aborted || element.append(errorNotice(error)));
  return element;
}
