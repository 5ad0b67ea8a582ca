// Runs a workflow, one operation of a node, or a trigger.

import { call, Refusal } from "../api.js";
import { fill, h } from "../dom.js";
import { Draft } from "../drafts.js";
import { goTo, launch } from "../launch.js";
import { inputFields } from "../parts/inputs.js";
import { loaded } from "../parts/loaded.js";
import { planCard, planReview } from "../parts/review.js";
import { advance, card } from "../parts/steps.js";
import { actions, empty, field, form, optionsOf, pairFields } from "../parts/widgets.js";
import { may } from "../session.js";

/** @param {import("../live.js").Live} live */
export function workflowsView(live) {
  const { name } = live.deployment;
  if (!live.isDeployed) return empty("Nothing is deployed");
  /** @returns {Promise<Api.Actions>} */
  const load = () => call("GET", `${live.path}/actions`);
  const { element, reload } = loaded(load, ({ workflows = [], triggers, operations = {} }) => [
    workflows.length === 0 && empty("No workflows", "A workflow is a series of steps that the service names, such as a backup."),
    ...workflows.map((workflow) => workflowCard(name, workflow)),
    may("operator") && Object.keys(operations).length > 0 && operationCard(name, operations, live.drawn?.service.nodes ?? []),
    may("operator") && triggers && triggerCard(name, triggers),
  ]);
  live.watch(() => live.isBusy || reload());
  return element;
}

const showPlan = () => actions(h("button", { class: "primary" }, "Show the plan"));

/** @param {string} name The deployment's. @param {Api.Workflow} workflow */
function workflowCard(name, { name: workflow, inputs = [] }) {
  const draft = new Draft("workflow", name, workflow);
  const { element, read, blame } = inputFields(inputs, [], draft);
  /** @param {HTMLElement} back */
  const review = async (back) =>
    planReview({ name, label: `Run ${workflow}`, back, drafts: [draft] }, { command: "run", workflow, inputs: await read() });
  const step = card(
    `Workflow ${workflow}`,
    may("operator") && form(() => advance(step, review).catch(blame), element, showPlan()),
  );
  return step;
}

/** @param {string} name The deployment's. @param {Record<string, string[]>} operations @param {Api.Node[]} nodes */
function operationCard(name, operations, nodes) {
  /** The template that each name stands for: first the templates, which mean all their instances. */
  const templates = new Map(Object.keys(operations).map((template) => [template, template]));
  for (const { name, template } of nodes) if (Object.hasOwn(operations, template)) templates.set(name, template);
  const operation = h("select", { name: "operation", required: true });
  /** @returns {void} */
  const offer = () => fill(operation, optionsOf(["", ...operations[templates.get(node.value) ?? ""]]));
  const node = h("select", { name: "node", change: offer }, optionsOf([...templates.keys()]));
  offer();
  const inputs = pairFields("Inputs", "Optional. They go over the operation's own.");
  /** @param {HTMLElement} back */
  const review = (back) =>
    planReview(
      { name, label: `Run ${operation.value}`, back },
      { command: "run", node: node.value, operation: operation.value, inputs: { values: inputs.read() } },
    );
  const fields = h("div", { class: "fields columns" }, field("Node", node), field("Operation", operation), inputs.element);
  const step = card(
    "Run one operation",
    form(() => advance(step, review), fields, showPlan()),
  );
  return step;
}

/** @param {string} name The deployment's. @param {string[]} triggers */
function triggerCard(name, triggers) {
  /** A trigger has a plan only once it turns out to delete something. @param {Record<string, string>} values */
  async function fire({ trigger, notification }) {
    const request = { command: "notify", trigger, notification };
    try {
      goTo(name, await launch(name, request));
    } catch (error) {
      const plan = error instanceof Refusal && error.plan;
      if (!plan) throw error;
      await advance(step, (back) => planCard({ name, label: `Fire ${trigger}`, back }, request, plan));
    }
  }
  const fields = h(
    "div",
    { class: "fields columns" },
    field("Trigger", h("select", { name: "trigger" }, optionsOf(triggers))),
    field("Notification", h("textarea", { name: "notification", rows: 2 }), "Optional. Its operations get this text."),
  );
  const step = card("Fire a trigger", form(fire, fields, actions(h("button", {}, "Fire it now"))));
  return step;
}
