// The form that adds a schedule.

import { fill, h } from "../dom.js";
import { may } from "../session.js";
import { card } from "./steps.js";
import { actions, alternatives, checkbox, field, form, nodePicker, optionsOf } from "./widgets.js";

/** @type {Record<string, string>} */
export const modes = {
  update: "Apply what has changed",
  heal: "Repair what has drifted",
  reapply: "Configure every node again",
  recreate: "Delete all, and create it anew",
};

/** @param {Api.Service} service @param {(request: Api.ScheduleRequest) => Promise<unknown>} add */
export function scheduleForm(service, add) {
  const holder = h("div");
  /** Each schedule starts from a new form, so that no consent is left from the last. */
  function renew() {
    const { element, read } = purposeFields(service);
    /** @param {Record<string, string>} values */
    const send = ({ every, cron, tz, webhook }) => add({ every, cron, tz, webhook, ...read() }).then(renew);
    const fields = h("div", { class: "fields columns" }, timeFields(), element);
    fill(holder, form(send, fields, actions(h("button", { class: "primary" }, "Add"))));
  }
  renew();
  return card("Add a schedule", holder);
}

function timeFields() {
  const cronHelp = "Minute, hour, day, month and weekday: 30 2 * * * is 02:30 each day.";
  return h(
    "div",
    { class: "fields" },
    alternatives("When", "when", {
      "At an interval": [field("Every", h("input", { name: "every", required: true }), "Such as 15m, 12h or 7d.")],
      "At set times": [
        field("Cron expression", h("input", { name: "cron", required: true }), cronHelp),
        field("Time zone", h("input", { name: "tz", value: Intl.DateTimeFormat().resolvedOptions().timeZone })),
      ],
    }),
    may("admin") &&
      field("Webhook", h("input", { name: "webhook", type: "url" }), "Optional. A failed run is posted to this URL."),
  );
}

/** What each turn does, and what it may delete. @param {Api.Service} service */
function purposeFields({ nodes, workflows = [] }) {
  /** @type {Map<string, Api.ScheduleRequest>} */
  const purposes = new Map(Object.entries(modes).map(([mode, text]) => [text, { mode }]));
  for (const workflow of workflows) {
    if (workflow !== "deploy" && workflow !== "undeploy") purposes.set(`Run the workflow ${workflow}`, { workflow });
  }
  const purpose = h("select", { name: "what" }, optionsOf([...purposes.keys()]));
  const templates = nodes.map(({ template }) => template);
  const all = h("input", { name: "mayDelete", type: "checkbox" });
  const some = nodePicker("Or only these", templates, "A turn that needs other consent stops, and leaves its plan to you.");
  const rerun = nodePicker("It may run a changed create again for", templates);
  const consent = h("div", { class: "fields" });

  function ask() {
    const { mode } = purposes.get(purpose.value) ?? {};
    const warning = "I understand that each turn deletes every node, with any data there";
    if (mode === "recreate") fill(consent, checkbox(h("input", { type: "checkbox", required: true }), warning, "notice bad"));
    else fill(consent, checkbox(all, "It may delete and replace any node"), some.element, mode && rerun.element);
  }
  purpose.addEventListener("change", ask);
  ask();

  /** @returns {Api.ScheduleRequest} */
  function read() {
    const chosen = purposes.get(purpose.value) ?? {};
    if (chosen.mode === "recreate") return { ...chosen, allow_delete: true };
    return { ...chosen, allow_delete: all.checked || some.read(), rerun: chosen.mode ? rerun.read() : undefined };
  }
  return { element: h("div", { class: "fields" }, field("What", purpose), consent), read };
}
