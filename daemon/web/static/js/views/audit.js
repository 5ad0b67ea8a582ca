// Lists who changed, approved, was refused, or read a secret.

import { addressOf } from "../addresses.js";
import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { actionButton, actions, badge, empty, field, form, table } from "../parts/widgets.js";
import { capitalised, moment } from "../words.js";

/** @type {Record<string, import("../words.js").Tone>} */
const tones = { approved: "good", rejected: "bad", refused: "bad", asked: "busy", read_secret: "busy" };

export async function auditView() {
  const content = h("div", { class: "stack" });

  /** @param {Record<string, string>} query @param {Api.AuditEntry[]} newer Those that are shown already. */
  async function show(query, newer = []) {
    const { items, next } = await call("GET", `audit?${new URLSearchParams(query)}`);
    const entries = [...newer, ...items];
    fill(
      content,
      entries.length > 0
        ? h("div", { class: "card" }, table(["When", "Who", "Action", "Deployment", "What"], entries.map(row)))
        : empty("No entry matches"),
      next && actions(actionButton("Show older ones", () => show({ ...query, after: next }, entries))),
    );
  }

  await show({});
  const filters = h(
    "div",
    { class: "filters" },
    field("Deployment", h("input", { name: "deployment" })),
    field("Token", h("input", { name: "by" })),
    field("Since", h("input", { name: "since", placeholder: "24h, or a date" })),
    h("button", {}, "Filter"),
  );
  const title = h("div", { class: "title" }, h("a", { href: "#/" }, "Deployments"), h("h1", {}, "Audit trail"));
  return h("div", { class: "stack" }, h("header", { class: "heading" }, title), form(show, filters), content);
}

/** @param {Api.AuditEntry} entry */
function row({ time, by, action, deployment, what, run }) {
  return [
    moment(time),
    by,
    badge({ text: action.replace("_", " "), tone: tones[action] ?? "idle" }),
    deployment && h("a", { href: addressOf(deployment) }, deployment),
    [capitalised(what), " ", deployment && run && h("a", { href: addressOf(deployment, "history", run) }, "See the run")],
  ];
}
