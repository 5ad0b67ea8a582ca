// Shows what a plan would do.

import { h } from "../dom.js";
import { capitalised, count, few } from "../words.js";
import { warningNotice } from "./problems.js";
import { actions, aside, badge, checkbox, table } from "./widgets.js";

/** @typedef {import("../dom.js").Child} Child */

/** @type {Record<Api.Action, import("../words.js").Verdict>} */
const verdicts = {
  create: { text: "create", tone: "good" },
  finish: { text: "finish", tone: "good" },
  change: { text: "change", tone: "busy" },
  restart: { text: "restart", tone: "busy" },
  undecided: { text: "choose", tone: "busy" },
  record: { text: "keep", tone: "idle" },
  replace: { text: "replace", tone: "bad" },
  delete: { text: "delete", tone: "bad" },
};

/**
 * @param {Api.Plan} plan
 * @param {string} title
 * @param {(change: Api.Change) => Child[]} [offersFor]
 * @param {(left: Api.LeftOver) => Child[]} [offersForLeftOver]
 */
export function planParts(plan, title, offersFor = () => [], offersForLeftOver = undefined) {
  const rows = plan.changes.map((change) => changeRow(change, offersFor(change)));
  return [
    h("header", {}, h("h2", { tabindex: -1, autofocus: true }, title), h("p", { class: "muted" }, totals(plan))),
    warningNotice(plan.warnings),
    rows.length > 0 && table(["Node", "Action", "Why, and what will run"], rows),
    plan.rollout && h("div", { class: "notice busy" }, sentences(plan.rollout)),
    leftOverNotice(plan.left_over, offersForLeftOver),
    plan.notes && h("div", { class: "muted" }, sentences(plan.notes)),
  ];
}

/** What must be ticked before a plan runs, if it destroys anything. @param {Api.Plan} plan */
export function deletionConsent({ changes }) {
  const isDoomed = (/** @type {Api.Change} */ { action }) => verdicts[action].tone === "bad";
  const nodes = changes.filter(isDoomed).map(({ name }) => name);
  const parts = changes.flatMap((change) =>
    isDoomed(change) ? [] : (change.loses ?? []).map((part) => `${part} of ${change.name}`),
  );
  const amount = [nodes.length > 0 && count(nodes.length, "node"), parts.length > 0 && count(parts.length, "resource")].filter(
    Boolean,
  );
  const text = `I understand that this deletes ${amount.join(" and ")}, with any data there: ${few([...nodes, ...parts])}`;
  return amount.length > 0 && checkbox(h("input", { type: "checkbox", required: true }), text, "notice bad");
}

/** What earlier creates left behind. @param {Api.LeftOver[]} [left] @param {(left: Api.LeftOver) => Child[]} [offersFor] */
export function leftOverNotice(left = [], offersFor = () => []) {
  const rows = left.map((one) => [h("strong", {}, one.name), explanation(one.reasons ?? [], one.operations, offersFor(one))]);
  const summary = h("summary", {}, `Left over from an earlier create: ${few(left.map((one) => one.name))}`);
  const fate = h("p", {}, "It goes with consent, at undeploy, or when opera is told to forget it.");
  return (
    left.length > 0 &&
    h("details", { class: "notice busy" }, summary, table(["Name", "Why, and what would delete it"], rows), fate)
  );
}

/** @param {string[]} lines */
function sentences(lines) {
  return lines.map((line) => h("p", {}, capitalised(line)));
}

/** @param {Api.Plan} plan */
function totals({ changes, unchanged }) {
  const parts = [...Map.groupBy(changes, (change) => change.action)].map(
    ([action, { length }]) => `${length.toLocaleString("en")} to ${verdicts[action].text}`,
  );
  return `${parts.join(", ") || "Nothing to run"}.${unchanged ? ` ${unchanged} unchanged.` : ""}`;
}

/** @param {Api.Change} change @param {Child[]} offers */
function changeRow({ name, action, reasons = [], after, operations, batch, loses, plan }, offers) {
  const why = after ? [...reasons, `If needed, which is known after running ${few(after)}`] : reasons;
  return [
    h("strong", {}, name),
    [
      badge(verdicts[action]),
      loses && h("small", { class: "bad" }, `destroys ${count(loses.length, "resource")}`),
      batch ? aside(`batch ${batch}`) : undefined,
    ],
    [
      ...explanation(why, operations, offers),
      plan && h("details", {}, h("summary", {}, "Its own plan"), h("figure", { class: "excerpt" }, h("pre", {}, plan))),
    ],
  ];
}

/** @param {string[]} reasons @param {Api.PlannedOperation[] | undefined} operations @param {Child[]} offers */
function explanation(reasons, operations, offers) {
  return [...reasons.map((reason) => h("p", {}, reason)), aside(runList(operations)), offers.some(Boolean) && actions(...offers)];
}

/** Names operations, and each host once for those that it runs in a row. @param {Api.PlannedOperation[]} [operations] */
export function runList(operations = []) {
  const parts = operations.map(({ operation, host }, i) =>
    operations[i + 1]?.host === host ? operation : `${operation} on ${host}`,
  );
  return parts.join(", ") || "nothing to run";
}
