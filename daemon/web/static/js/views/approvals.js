// Lists the changes that wait for approval, and lets another operator decide on one.

import { addressOf } from "../addresses.js";
import { call, list } from "../api.js";
import { h } from "../dom.js";
import { begun, goTo } from "../launch.js";
import { keptFresh } from "../parts/loaded.js";
import { deletionConsent, planParts } from "../parts/plan.js";
import { actionButton, actions, aside, badge, empty, form, table } from "../parts/widgets.js";
import { may, session } from "../session.js";
import { moment, runTitle, spelt, titled } from "../words.js";

/** @typedef {import("../live.js").Live} Live */

/** @type {Record<Api.Approval["status"], import("../words.js").Tone>} */
const tones = { waiting: "busy", approved: "good", rejected: "bad", outdated: "idle" };

/** @param {Live} live */
export function approvalsView(live) {
  const { name } = live.deployment;
  async function load() {
    /** @type {Api.Approval[]} */
    const approvals = await list(`${live.path}/approvals`);
    return {
      approvals: approvals.sort((a, b) => Date.parse(b.asked) - Date.parse(a.asked)),
      isRequired: live.deployment.require_approval,
    };
  }
  return keptFresh(live, load, ({ approvals, isRequired }) => {
    const toggle = async () =>
      (!isRequired || confirm(`Let changes to ${name} run without approval?`)) &&
      call("PUT", `${live.path}/settings`, { require_approval: !isRequired });
    const rows = approvals.map((approval) => [
      [
        h("a", { class: "name", href: addressOf(name, "approvals", approval.id) }, titled(runTitle(approval))),
        aside(approval.source),
      ],
      [badge({ text: approval.status, tone: tones[approval.status] }), aside(approval.decided_by && `by ${approval.decided_by}`)],
      [moment(approval.asked), aside(`by ${approval.by}`)],
    ]);
    return [
      h(
        "div",
        { class: "heading" },
        h("p", {}, isRequired ? "Each change waits until another token accepts it." : "Changes run without approval."),
        may("admin") && actionButton(isRequired ? "Stop requiring approval" : "Require approval", toggle),
      ),
      rows.length > 0
        ? h("div", { class: "card" }, table(["Change", "Status", "Asked"], rows))
        : empty("No change has waited in the last week"),
    ];
  });
}

/** @param {Live} live @param {string} id */
export function approvalView(live, id) {
  const path = `${live.path}/approvals/${encodeURIComponent(id)}`;
  /** @returns {Promise<Api.Approval>} */
  const load = () => call("GET", path);
  return keptFresh(live, load, (approval) => {
    const { status, by, asked, plan } = approval;
    const title = h(
      "div",
      { class: "title" },
      h("h2", {}, `${titled(runTitle(approval))} by ${by}`),
      badge({ text: status, tone: tones[status] }),
    );
    return h(
      "section",
      { class: "card stack plan" },
      h("header", {}, title, h("p", { class: "muted" }, `Asked ${moment(asked)}, as ${approval.id}`)),
      terms(approval),
      plan && planParts(plan, status === "waiting" ? "This is what will happen" : "This was its plan"),
      status === "waiting" ? decision(live.deployment.name, path, approval) : outcome(live.deployment.name, approval),
    );
  });
}

/** All that the request holds, since some of it shows in no plan. @param {Api.Approval} approval */
function terms({ source, inputs, request: { command, ...asked } }) {
  const given = Object.entries({ source, "inputs that it sets": inputs, ...asked }).filter(([, value]) => value !== undefined);
  const pairs = given.flatMap(([term, value]) => [
    h("dt", {}, titled(term.replaceAll("_", " "))),
    h("dd", {}, Array.isArray(value) ? value.join(", ") : value === true ? "yes" : spelt(value)),
  ]);
  return pairs.length > 0 && h("div", { class: "details" }, h("dl", {}, pairs));
}

/** @param {string} name The deployment's. @param {string} path The approval's. @param {Api.Approval} approval */
function decision(name, path, { asker, plan }) {
  if (!may("operator")) return h("p", {}, "An operator can approve or reject it.");
  const isOwn = asker === session.user?.name;
  const reject = actionButton(isOwn ? "Withdraw it" : "Reject", () => call("POST", `${path}/reject`));
  if (isOwn) {
    return h(
      "div",
      { class: "stack" },
      h("p", { class: "notice busy" }, "Nothing has run. You asked for this, so someone with another token must approve it."),
      actions(reject),
    );
  }
  const consent = plan && deletionConsent(plan);
  const approve = async () => goTo(name, await begun(name, await call("POST", `${path}/approve`)));
  const button = h("button", { class: consent ? "danger" : "primary" }, "Approve and run");
  return h("div", { class: "stack close" }, form(approve, consent, actions(button)), actions(reject));
}

/** @param {string} name The deployment's. @param {Api.Approval} approval */
function outcome(name, { status, decided_by, decided = "", run }) {
  if (status === "outdated")
    return h("p", {}, "A newer change or input, or the passing of a week, has overtaken it. Ask for it again.");
  return h(
    "p",
    {},
    `${titled(status)} by ${decided_by}, ${moment(decided)}. `,
    run && h("a", { href: addressOf(name, "history", run) }, "See its run"),
  );
}
