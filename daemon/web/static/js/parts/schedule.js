// The form that adds a schedule.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { may } from "../session.js";
import { inputFields } from "./inputs.js";
import { optionFields } from "./options.js";
import { errorNotice } from "./problems.js";
import { card } from "./steps.js";
import { actions, alternatives, checkbox, field, form, nodePicker, optionsOf } from "./widgets.js";

/** @type {Record<string, string>} */
export const modes = {
  update: "Apply what has changed",
  heal: "Repair what has drifted",
  reapply: "Configure every node again",
  recreate: "Delete all, and create it anew",
};

/** @param {import("../live.js").Live} live @param {(request: Api.ScheduleRequest) => Promise<unknown>} add */
export function scheduleForm({ path, drawn }, add) {
  const holder = h("div");
  /** Each schedule starts from a new form, so that no consent is left from the last. @param {Api.Workflow[]} workflows */
  function renew(workflows) {
    const { element, read } = purposeFields(drawn?.service.nodes ?? [], workflows);
    /** @param {Record<string, string>} values */
    async function send({ every, cron, tz, window, webhook }) {
      await add({ every, cron, tz, window, webhook, ...(await read()) });
      renew(workflows);
    }
    const fields = h("div", { class: "fields columns" }, timeFields(), element);
    fill(holder, form(send, fields, actions(h("button", { class: "primary" }, "Add"))));
  }
  call("GET", `${path}/actions`).then(
    ({ workflows = [] }) => renew(workflows),
    (error) => fill(holder, errorNotice(error)),
  );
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
    field("Window", h("input", { name: "window" }), "Optional, such as 30m. A turn that would begin later than this is skipped."),
    may("admin") &&
      field("Webhook", h("input", { name: "webhook", type: "url" }), "Optional. A failed run is posted to this URL."),
  );
}

/** What each turn does, with the fields that suit that. @param {Api.Node[]} nodes @param {Api.Workflow[]} workflows */
function purposeFields(nodes, workflows) {
  const templates = nodes.map(({ template }) => template);
  const purposes = new Map([
    ...Object.entries(modes).map(([mode, text]) => /** @type {const} */ ([text, () => turnFields({ mode }, templates)])),
    ...workflows.map(
      ({ name, inputs }) =>
        /** @type {const} */ ([`Run the workflow ${name}`, () => turnFields({ workflow: name }, templates, inputs)]),
    ),
  ]);
  const purpose = h("select", { name: "what" }, optionsOf([...purposes.keys()]));
  let chosen = turnFields({ mode: "update" }, templates);
  const holder = h("div", { class: "fields" }, chosen.elements);
  purpose.addEventListener("change", () => {
    chosen = purposes.get(purpose.value)?.() ?? chosen;
    fill(holder, chosen.elements);
  });
  return { element: h("div", { class: "fields" }, field("What", purpose), holder), read: () => chosen.read() };
}

/** @param {{mode?: string, workflow?: string}} purpose @param {string[]} templates @param {Api.Input[]} [declared] A workflow's inputs. */
function turnFields(purpose, templates, declared) {
  const deletesAll = purpose.mode === "recreate";
  const all = h("input", { name: "mayDelete", type: "checkbox", required: deletesAll });
  const some = nodePicker("Or only these", templates, "A turn that needs other consent stops, and leaves its plan to you.");
  const consent = deletesAll
    ? [checkbox(all, "I understand that each turn deletes every node, with any data there", "notice bad")]
    : [checkbox(all, "It may delete and replace any node"), some.element];
  const target = nodePicker("Change only these nodes", templates);
  const rerun = nodePicker("Run the steps of these again", templates);
  const keep = nodePicker("Keep these as they are", templates);
  const choices = purpose.mode && !deletesAll ? [target, rerun, keep].map(({ element }) => element) : [];
  const [inputs, options] = [declared && inputFields(declared, []), optionFields({}, !purpose.workflow)];
  const more = h(
    "details",
    { class: "options" },
    h("summary", {}, "Options"),
    h("div", { class: "stack" }, options.element, choices),
  );

  /** @returns {Promise<Api.ScheduleRequest>} */
  const read = async () => ({
    ...purpose,
    ...options.read(),
    ...(choices.length > 0 && { target: target.read(), rerun: rerun.read(), keep: keep.read() }),
    allow_delete: all.checked || some.read(),
    inputs: await inputs?.read(),
  });
  return { elements: [inputs?.element, ...consent, more], read };
}
