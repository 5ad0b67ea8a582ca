// Shows errors, and the problems of a template with their source lines.

import { h } from "../dom.js";
import { capitalised } from "../words.js";
import { remedyList } from "./remedies.js";

/** @param {unknown} error An Api.Error, or whatever else was thrown. @param {import("./remedies.js").Place} [place] */
export function errorNotice(error, place) {
  const { kind, message, remedies, problems } = /** @type {Api.Error} */ (error);
  return h(
    "div",
    { class: `notice ${["needs_approval", "skipped"].includes(kind) ? "busy" : "bad"}`, role: "alert" },
    h("p", { class: "headline" }, capitalised(message)),
    problemList(problems),
    remedyList(remedies, place),
  );
}

/** Warnings, folded away. @param {Api.Problem[]} [warnings] */
export function warningNotice(warnings = []) {
  const title = warnings.length === 1 ? "1 warning" : `${warnings.length} warnings`;
  return warnings.length > 0 && h("details", { class: "notice busy" }, h("summary", {}, title), problemList(warnings));
}

/** @param {Api.Problem[]} [problems] */
function problemList(problems = []) {
  return problems.map((problem) =>
    h(
      "div",
      { class: "problem" },
      h("p", {}, h("strong", { class: problem.severity === "error" ? "bad" : "busy" }, `${problem.severity}: `), problem.summary),
      [problem, ...(problem.related ?? [])].map(excerpt),
      problem.remedy && h("p", {}, capitalised(problem.remedy)),
    ),
  );
}

/** @param {Api.Excerpt} excerpt */
function excerpt({ note, file, line, column = 1, length, source, skipped = 0 }) {
  if (!file) return undefined;
  const letters = [...(source ?? "")];
  const start = Math.max(0, column - 1 - skipped);
  const end = start + (length || 1);
  const marked = [
    letters.slice(0, start).join(""),
    h("mark", {}, letters.slice(start, end).join("")),
    letters.slice(end).join(""),
  ];
  return h(
    "figure",
    { class: "excerpt" },
    h("figcaption", {}, line ? `${file}:${line}` : file, note && ` · ${note}`),
    source && h("pre", {}, marked),
  );
}
