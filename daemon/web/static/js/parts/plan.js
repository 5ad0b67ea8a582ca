// Shows what a request would do, and starts it once the user agrees.

import { addressOf } from "../addresses.js";
import { call, deploymentPath } from "../api.js";
import { h, swap } from "../dom.js";
import { capitalised, count, few } from "../words.js";
import { warningNotice } from "./problems.js";
import { actions, aside, badge, form, table } from "./widgets.js";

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

/** What can be done about a node whose create has changed. @type {[Api.Choice, string][]} */
const ways = [
  ["rerun", "Run its steps again instead"],
  ["keep", "Keep it as it is"],
  ["replace", "Replace it"],
];

/**
 * @param {string} name The deployment's.
 * @param {Api.RunRequest} request
 * @param {string} verb What to call the request.
 * @param {HTMLElement} back The way out.
 * @returns {Promise<HTMLElement>}
 */
export async function planReview(name, request, verb, back) {
  const path = deploymentPath(name);
  /** @type {Api.Plan} */
  const plan = await call("POST", `${path}/plan`, request);
  const doomed = plan.changes.filter(({ action }) => verdicts[action].tone === "bad").map((change) => change.name);
  const start = async () => {
    await call("POST", `${path}/runs`, { ...request, approved: plan.id, only_if_idle: true });
    location.hash = addressOf(name);
  };
  const replan = async (/** @type {Api.RunRequest} */ other) => swap(element, await planReview(name, other, verb, back));
  const rows = plan.changes.map((change) => changeRow(change, choices(change, request, replan)));
  const undecided = plan.changes.filter(({ action }) => action === "undecided").map((change) => change.name);
  const confirm = h(
    "button",
    { class: doomed.length > 0 ? "danger" : "primary", disabled: undecided.length > 0 },
    `${capitalised(verb)} ${name}`,
  );
  /** @type {HTMLElement} */
  const element = h(
    "section",
    { class: "card stack plan" },
    h(
      "header",
      {},
      h("h2", { tabindex: -1, autofocus: true }, "This is what will happen"),
      h("p", { class: "muted" }, totals(plan)),
    ),
    warningNotice(plan.warnings),
    rows.length > 0 && table(["Node", "Action", "Why, and what will run"], rows),
    plan.rollout && h("div", { class: "notice busy" }, sentences(plan.rollout)),
    leftOverNotice(plan.left_over),
    undecided.length > 0 && h("p", { class: "notice busy" }, `First choose what to do about ${few(undecided)}.`),
    plan.notes && h("div", { class: "muted" }, sentences(plan.notes)),
    form(start, doomed.length > 0 && consent(doomed), actions(confirm, back)),
  );
  return element;
}

/**
 * Offers the choices about a node that is undecided or would be replaced, or to take one back.
 * @param {Api.Change} change
 * @param {Api.RunRequest} request
 * @param {(request: Api.RunRequest) => Promise<void>} replan
 */
function choices({ node, action }, request, replan) {
  /** @param {string} label @param {string} way @param {string[]} nodes */
  const offer = (label, way, nodes) => form(() => replan({ ...request, [way]: nodes }), h("button", { class: "link" }, label));
  const [taken] = ways.find(([way]) => request[way]?.includes(node)) ?? [];
  if (taken) return [offer("Take that choice back", taken, request[taken]?.filter((other) => other !== node) ?? [])];
  if (!["update", "rollback"].includes(request.command) || !["undecided", "replace"].includes(action)) return [];
  return ways.filter(([way]) => way !== action).map(([way, label]) => offer(label, way, [...(request[way] ?? []), node]));
}

/** What earlier creates left behind. @param {Api.LeftOver[]} [left] */
export function leftOverNotice(left = []) {
  const rows = left.map(({ name, reasons = [], operations }) => [
    h("strong", {}, name),
    [...reasons.map((reason) => h("p", {}, reason)), aside(runList(operations))],
  ]);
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

/** @param {string[]} doomed */
function consent(doomed) {
  const text = `I understand that this deletes ${count(doomed.length, "node")}, with any data there: ${few(doomed)}`;
  return h("label", { class: "check notice bad" }, h("input", { type: "checkbox", required: true }), text);
}

/** @param {Api.Plan} plan */
function totals({ changes, unchanged }) {
  const parts = [...Map.groupBy(changes, (change) => change.action)].map(
    ([action, { length }]) => `${length.toLocaleString("en")} to ${verdicts[action].text}`,
  );
  return `${parts.join(", ") || "Nothing to run"}.${unchanged ? ` ${unchanged} unchanged.` : ""}`;
}

/** @param {Api.Change} change @param {HTMLElement[]} offers */
function changeRow({ name, action, reasons = [], after, operations, batch }, offers) {
  const why = after ? [...reasons, `If needed, which is known after running ${few(after)}`] : reasons;
  return [
    h("strong", {}, name),
    [badge(verdicts[action]), batch ? aside(`batch ${batch}`) : undefined],
    [...why.map((reason) => h("p", {}, reason)), aside(runList(operations)), offers.length > 0 && actions(...offers)],
  ];
}

/** Names operations, and each host once for those that it runs in a row. @param {Api.PlannedOperation[]} [operations] */
export function runList(operations = []) {
  const parts = operations.map(({ operation, host }, i) =>
    operations[i + 1]?.host === host ? operation : `${operation} on ${host}`,
  );
  return parts.join(", ") || "nothing to run";
}
