// Says why a run did not succeed.

import { addressOf } from "../addresses.js";
import { h } from "../dom.js";
import { duration, few } from "../words.js";

/** @type {Record<string, string>} */
const verbs = { "timed-out": "timed out", interrupted: "was interrupted", unreachable: "could not reach its host" };
const mostShown = 5;

/** @param {string} deployment @param {Api.Report} report */
export function causes(deployment, { failures = [], not_started }) {
  const unshown = failures.slice(mostShown).map((failure) => failure.name);
  return h(
    "div",
    { class: "causes" },
    failures.slice(0, mostShown).map((failure) => cause(deployment, failure, failures.length > 1)),
    unshown.length > 0 && h("p", {}, `Also failed: ${few(unshown)}`),
    not_started && h("p", {}, `Not started: ${few(not_started)}`),
  );
}

/** One of several is folded to a line, to leave room for the diagram.
 * @param {string} deployment @param {Api.Failure} failure @param {boolean} isFolded */
function cause(deployment, { node, name, operation, host, seconds, cause, task, where, message }, isFolded) {
  const link = h("a", { href: addressOf(deployment, "nodes", node) }, name);
  const place = [task && `task “${task}”`, where].filter(Boolean).join(" · ");
  const what = [link, `: ${operation} ${verbs[cause] ?? "failed"}`, host && ` on ${host}`, ` after ${duration(seconds)}`];
  const why = h("figure", { class: "excerpt" }, place && h("figcaption", {}, place), h("pre", {}, message));
  if (!isFolded) return h("div", { class: "problem" }, h("p", {}, what), why);
  const gist = h("span", { class: "muted" }, ` · ${message}`);
  return h("details", { class: "failure" }, h("summary", {}, what, gist), h("div", { class: "problem" }, why));
}
