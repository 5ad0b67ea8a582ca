// Lists a deployment's schedules, and lets an operator change them.

import { addressOf } from "../addresses.js";
import { call, list } from "../api.js";
import { h } from "../dom.js";
import { loaded } from "../parts/loaded.js";
import { modes, scheduleForm } from "../parts/schedule.js";
import { actionButton, actions, aside, badge, empty, linkButton, table } from "../parts/widgets.js";
import { may, session } from "../session.js";
import { poll } from "../timing.js";
import { capitalised, count, few, moment, outcomeVerdict } from "../words.js";

/** @param {import("../live.js").Live} live @param {AbortSignal} signal */
export function schedulesView(live, signal) {
  const { name } = live.deployment;
  const path = `${live.path}/schedules`;
  /** The failed turns in full, which a list does not give. @type {Map<string, Api.Run>} */
  const failed = new Map();
  const { element, reload } = loaded(load, render);
  /** @param {string} method @param {string} below @param {object} [body] */
  const send = (method, below, body) => call(method, path + below, body).then(() => void reload());

  async function load() {
    /** @type {Api.Schedule[]} */
    const schedules = await list(path);
    for (const { last } of schedules) {
      if (last?.status !== "failed" || failed.has(last.id)) continue;
      failed.set(last.id, await call("GET", `${live.path}/runs/${last.id}`).catch(() => last)); // The history may have dropped it.
    }
    return schedules.map((schedule) => ({ ...schedule, last: failed.get(schedule.last?.id ?? "") ?? schedule.last }));
  }

  /** @param {Api.Schedule[]} schedules */
  function render(schedules) {
    if (schedules.length === 0)
      return empty("No schedules", "A schedule redeploys the service, or runs a workflow, at set times.");
    const rows = schedules.map((schedule) => [
      ...cells(schedule),
      lastTurn(name, schedule),
      may("operator") && buttons(schedule),
    ]);
    return h("div", { class: "card labelled" }, table(["When", "What", "Next", "Last", ""], rows));
  }

  /** @param {Api.Schedule} schedule */
  function buttons({ id, paused }) {
    return actions(
      linkButton("Run now", addressOf(name, "turn", id)),
      actionButton(paused ? "Resume" : "Pause", () => send("POST", `/${id}/${paused ? "resume" : "pause"}`)),
      actionButton("Remove", async () => confirm("Remove this schedule?") && send("DELETE", `/${id}`)),
    );
  }

  poll(reload, signal);
  const serve = h("code", {}, "opera serve");
  return h(
    "div",
    { class: "stack" },
    session.byLink &&
      h("p", { class: "notice" }, "Schedules run while ", serve, " runs in this folder. This page does not run them."),
    element,
    may("operator") && live.isDeployed && scheduleForm(live, (request) => send("POST", "", request)),
  );
}

/** @param {Api.Schedule} schedule */
function cells(schedule) {
  const { every, cron, tz, mode, workflow, paused, next, by, until } = schedule;
  const [zone, here] = [cron && (tz ?? "UTC"), next && moment(next[0])];
  const there = next && moment(next[0], zone);
  return [
    every ? h("strong", {}, `Every ${every}`) : [h("code", {}, cron), aside(zone)],
    [workflow ? `Run the workflow ${workflow}` : modes[mode ?? "update"], aside(terms(schedule))],
    [
      paused ? badge({ text: "paused", tone: "idle" }) : there,
      there !== here && aside(`${here} here`),
      until && aside(tenure(by, until)),
    ],
  ];
}

/** @param {string} token @param {string} until */
function tenure(token, until) {
  return Date.parse(until) > Date.now()
    ? `Until the token ${token} expires, ${moment(until)}`
    : `The token ${token} has ended. Whoever resumes it takes it over.`;
}

/** @param {Api.Schedule} schedule */
function terms({
  allow_delete,
  target,
  rerun,
  keep,
  replace,
  rollback,
  keep_going,
  workers,
  retries,
  window,
  input_names,
  webhook,
}) {
  return [
    target && `only ${few(target)}`,
    input_names && `sets ${few(input_names)}`,
    allow_delete && `may delete ${allow_delete === true ? "nodes" : few(allow_delete)}`,
    rerun && `may run the create of ${few(rerun)} again`,
    keep && `keeps ${few(keep)}`,
    replace && `replaces ${few(replace)}`,
    rollback && "rolls back if it fails",
    keep_going && "goes on after a failure",
    workers && `${count(workers, "operation")} at once`,
    retries && `tries ${count(retries, "time")} more`,
    window && `is skipped if over ${window} late`,
    webhook && `tells ${webhook} of failures`,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** @param {string} deployment @param {Api.Schedule} schedule */
function lastTurn(deployment, { id, last }) {
  if (!last) return h("span", { class: "muted" }, "has not run yet");
  const failure = (last.report ?? last.error?.report)?.failures?.[0];
  const asks = ["needs_consent", "needs_choice"].includes(last.cause ?? "");
  return [
    badge(outcomeVerdict(last.status)),
    " ",
    h("a", { href: addressOf(deployment, "history", last.id) }, moment(last.queued)),
    aside(capitalised(last.summary ?? "")),
    failure && h("small", { class: "brief" }, `${failure.name}: ${failure.operation}: ${failure.message}`),
    last.approval && h("a", { href: addressOf(deployment, "approvals", last.approval) }, "Review its plan"),
    asks && may("operator") && h("a", { href: addressOf(deployment, "turn", id) }, "Review its plan"),
  ];
}
