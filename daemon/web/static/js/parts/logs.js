// Shows what operations printed.

import { h } from "../dom.js";

const mostLetters = 200_000;

/** @param {Api.Log[]} logs */
export function logList(logs) {
  if (logs.length === 0) return [h("p", { class: "muted" }, "Nothing has run on this node.")];
  return logs.map(({ run, operation, text }) =>
    h(
      "figure",
      { class: "excerpt log" },
      h("figcaption", {}, `${operation} · run ${run}`, text.length > mostLetters && " · the end only; “opera logs” has all"),
      h("pre", {}, text.slice(-mostLetters) || h("span", { class: "muted" }, "It printed nothing.")),
    ),
  );
}
