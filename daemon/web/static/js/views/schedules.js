// Lists a deployment's schedules, and lets an operator change them.

import { call, list } from "../api.js";
import { h } from "../dom.js";
import { loaded } from "../parts/loaded.js";
import { actionButton, actions, alternatives, aside, badge, empty, field, form, table } from "../parts/widgets.js";
import { may, session } from "../session.js";
import { poll } from "../timing.js";
import { few, moment, outcomeVerdict } from "../words.js";

/** @type {Record<string, string>} */
const modes = {
  update: "Apply what has changed",
  heal: "Repair what has drifted",
  reapply: "Configure every node again",
  recreate: "Delete all, and create it anew",
};

/** @param {import("../live.js").Live} live @param {AbortSignal} signal */
export function schedulesView(live, signal) {
  const path = `${live.path}/schedules`;
  const { element, reload } = loaded(() => list(path), render);
  /** @param {string} method @param {string} below @param {object} [body] */
  const send = (method, below, body) => call(method, path + below, body).then(() => void reload());

  /** @param {Api.Schedule[]} schedules */
  function render(schedules) {
    if (schedules.length === 0)
      return empty("No schedules", "A schedule redeploys the service, or runs a workflow, at set times.");
    const rows = schedules.map((schedule) => [...cells(schedule), may("operator") && buttons(schedule)]);
    return h("div", { class: "card labelled" }, table(["When", "What", "Next", "Last", ""], rows));
  }

  /** @param {Api.Schedule} schedule */
  function buttons({ id, paused }) {
    return actions(
      actionButton(paused ? "Resume" : "Pause", () => send("POST", `/${id}/${paused ? "resume" : "pause"}`)),
      actionButton("Remove", async () => confirm("Remove this schedule?") && send("DELETE", `/${id}`)),
    );
  }

  poll(reload, signal);
  const workflows = live.drawn?.service.workflows ?? [];
  return h(
    "div",
    { class: "stack" },
    session.byLink &&
      h(
        "p",
        { class: "notice" },
        "Schedules run while ",
        h("code", {}, "opera serve"),
        " runs in this folder. This page does not run them.",
      ),
    element,
    may("operator") && live.isDeployed && addForm(workflows, (request) => send("POST", "", request)),
  );
}

/** @param {Api.Schedule} schedule */
function cells({ every, cron, tz, mode, workflow, allow_delete, webhook, paused, next, last }) {
  const notes = [
    allow_delete && `may delete ${allow_delete === true ? "nodes" : few(allow_delete)}`,
    webhook && `tells ${webhook} of failures`,
  ]
    .filter(Boolean)
    .join(" · ");
  return [
    every ? h("strong", {}, `Every ${every}`) : [h("code", {}, cron), aside(tz ?? "UTC")],
    [workflow ? `Run the workflow ${workflow}` : modes[mode ?? "update"], aside(notes)],
    paused ? badge({ text: "paused", tone: "idle" }) : next && moment(next[0]),
    last ? [badge(outcomeVerdict(last.status)), aside(last.summary)] : h("span", { class: "muted" }, "has not run yet"),
  ];
}

/** @param {string[]} workflows @param {(request: Api.ScheduleRequest) => Promise<unknown>} add */
function addForm(workflows, add) {
  /** @type {[string, Api.ScheduleRequest][]} */
  const purposes = Object.entries(modes).map(([mode, text]) => [text, { mode }]);
  for (const workflow of workflows) purposes.push([`Run the workflow ${workflow}`, { workflow }]);
  const purpose = h(
    "select",
    {},
    purposes.map(([text]) => h("option", {}, text)),
  );
  const when = alternatives("When", "when", {
    "At an interval": [field("Every", h("input", { name: "every", required: true }), "Such as 15m, 12h or 7d.")],
    "At set times": [
      field(
        "Cron expression",
        h("input", { name: "cron", required: true }),
        "Minute, hour, day, month and weekday: 30 2 * * * is 02:30 each day.",
      ),
      field("Time zone", h("input", { name: "tz", value: Intl.DateTimeFormat().resolvedOptions().timeZone })),
    ],
  });
  const what = h(
    "div",
    { class: "fields" },
    field("What", purpose),
    may("admin") &&
      field("Webhook", h("input", { name: "webhook", type: "url" }), "Optional. A failed run is posted to this URL."),
    h(
      "label",
      { class: "check" },
      h("input", { name: "mayDelete", type: "checkbox", value: "yes" }),
      "It may delete and replace nodes",
    ),
  );
  /** @param {Record<string, string>} values */
  async function send({ every, cron, tz, webhook, mayDelete }) {
    await add({ every, cron, tz, webhook, allow_delete: Boolean(mayDelete), ...purposes[purpose.selectedIndex][1] });
    for (const input of fields.querySelectorAll("input")) [input.value, input.checked] = [input.defaultValue, false];
  }
  const fields = h("div", { class: "fields columns" }, when, what);
  return h(
    "section",
    { class: "card stack" },
    h("h2", {}, "Add a schedule"),
    form(send, fields, actions(h("button", { class: "primary" }, "Add"))),
  );
}
