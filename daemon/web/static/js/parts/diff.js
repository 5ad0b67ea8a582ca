// Shows how a plan's playbooks would change files, as check mode found.

import { h } from "../dom.js";
import { aside } from "./widgets.js";

/** @type {Record<string, string>} */
const tones = { "+": "good", "-": "bad", "@": "idle" };

/** @param {Api.OperationDiff[]} [diffs] */
export function diffList(diffs = []) {
  if (diffs.length === 0) return [h("p", { class: "muted" }, "There is no operation to try.")];
  return diffs.map(({ name, operation, host, changes = [], not_run, incomplete = [] }) =>
    h(
      "div",
      { class: "stack close" },
      h("h3", {}, `${name}: ${operation}`, host && ` on ${host}`),
      changes.map(taskDiff),
      not_run ? aside(`Not tried: ${not_run}`) : changes.length + incomplete.length === 0 && aside("It would change nothing."),
      incomplete.map((doubt) => aside(`There may be more: ${doubt}`)),
    ),
  );
}

/** @param {Api.TaskDiff} change */
function taskDiff({ task, where, host, path, diff = "", withheld }) {
  const lines = diff.match(/.*\n|.+/g) ?? [];
  return h(
    "figure",
    { class: "excerpt diff" },
    h("figcaption", {}, [path, host && `on ${host}`, `task “${task}”`, where, withheld].filter(Boolean).join(" · ")),
    diff &&
      h(
        "pre",
        {},
        lines.map((line) => h("span", { class: tones[line[0]] }, line)),
      ),
  );
}
