// Makes the fields that say how a run goes about its work.

import { h } from "../dom.js";
import { checkbox, field } from "./widgets.js";

/** @param {Api.RunOptions} preset @param {boolean} mayRollBack */
export function optionFields(preset, mayRollBack) {
  const rollback = h("input", { type: "checkbox", checked: preset.rollback });
  const keepGoing = h("input", { type: "checkbox", checked: preset.keep_going });
  const workers = h("input", { type: "number", min: 1, value: preset.workers });
  const retries = h("input", { type: "number", min: 0, value: preset.retries, placeholder: "0" });
  const element = h(
    "div",
    { class: "fields columns" },
    mayRollBack && checkbox(rollback, "Roll back if it fails"),
    checkbox(keepGoing, "After a failure, go on with the nodes that do not depend on it"),
    field("Operations at once", workers, "Without a number: 10, and one on each host."),
    field("Retries of a failed operation", retries),
  );

  /** @returns {Api.RunOptions} */
  const read = () => ({
    rollback: rollback.checked || undefined,
    keep_going: keepGoing.checked || undefined,
    workers: Number(workers.value) || undefined,
    retries: Number(retries.value) || undefined,
  });
  return { element, read };
}
