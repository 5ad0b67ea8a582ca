// Leads from a source through its inputs to a plan, and from there to a run.

import { addressOf } from "../addresses.js";
import { call, deploymentPath, isKind, Refusal } from "../api.js";
import { h, swap } from "../dom.js";
import { inputFields } from "../parts/inputs.js";
import { planReview } from "../parts/plan.js";
import { warningNotice } from "../parts/problems.js";
import { sourceFields } from "../parts/source.js";
import { actions, field, form, linkButton } from "../parts/widgets.js";
import { count } from "../words.js";

/** @typedef {import("../live.js").Live} Live */
/** @typedef {{name: string, command: string, inputs: Api.Input[], source?: Api.Source, isNew?: boolean}} Subject */

/**
 * The views that change a deployment, by their part of the address.
 * @type {{part: string, role: Api.Role, view: (live: Live) => Promise<HTMLElement>}[]}
 */
export const changeViews = [
  { part: "update", role: "operator", view: updateView },
  { part: "undeploy", role: "operator", view: undeployView },
  { part: "rollback", role: "operator", view: (live) => review(live, { command: "rollback" }, "roll back") },
  { part: "promote", role: "operator", view: (live) => review(live, { command: "promote" }, "promote") },
  { part: "source", role: "admin", view: async (live) => sourceStep(async () => subjectOf(live), cancel(live.deployment.name)) },
];

export function newDeploymentView() {
  const title = "Lower-case letters, digits, dots, hyphens and underscores, as in my-shop.";
  const name = h("input", {
    name: "name",
    required: true,
    maxlength: 63,
    pattern: "[a-z0-9][a-z0-9._\\-]*",
    title,
    autofocus: true,
  });
  const nameField = field("Name", name, title);
  const step = sourceStep(() => newSubject(name.value), linkButton("Cancel", "#/"), nameField);
  return h("div", { class: "stack narrow" }, h("header", { class: "heading" }, h("h1", {}, "New deployment")), step);
}

/** @param {string} name @returns {Promise<Subject>} */
async function newSubject(name) {
  const taken = await call("GET", deploymentPath(name)).catch((error) => {
    if (!isKind(error, "not_found")) throw error;
  });
  if (taken) throw new Refusal({ kind: "refused", message: `The name ${name} is taken. Choose another.` });
  return { name, command: "deploy", inputs: [], isNew: true };
}

/** @param {Live} live @returns {Subject} */
function subjectOf({ deployment, isDeployed, inputs }) {
  return { name: deployment.name, command: isDeployed ? "update" : "deploy", inputs };
}

/** @param {string} name */
function cancel(name) {
  return linkButton("Cancel", addressOf(name));
}

/** @param {Live} live @param {Api.RunRequest} request @param {string} verb */
function review({ deployment: { name } }, request, verb) {
  return planReview(name, request, verb, cancel(name));
}

/** @param {Live} live */
function undeployView(live) {
  return review(live, { command: "undeploy", resume: live.deployment.unfinished === "undeploy" }, "undeploy");
}

/** @param {Live} live */
async function updateView(live) {
  /** @type {Api.DrawnService} */
  const { service } = await call("POST", `${live.path}/preview`);
  const subject = subjectOf(live);
  if (!service.inputs) return review(live, { command: subject.command }, subject.command);
  return inputsStep(subject, service, cancel(subject.name));
}

/** @param {() => Promise<Subject>} findSubject @param {HTMLElement} back @param {HTMLElement} [firstField] */
function sourceStep(findSubject, back, firstField) {
  const { element, read } = sourceFields();
  /** @param {Record<string, string>} values */
  async function next(values) {
    const subject = { ...(await findSubject()), source: await read(values) };
    const service = await call("POST", "describe", { source: subject.source });
    await advance(step, (back) => inputsStep(subject, service, back));
  }
  const step = card("The service", form(next, firstField, element, actions(h("button", { class: "primary" }, "Next"), back)));
  return step;
}

/** @param {Subject} subject @param {Api.Service} service @param {HTMLElement} back */
function inputsStep({ name, command, inputs, source, isNew }, service, back) {
  const { elements, read, blame } = inputFields(service.inputs ?? [], inputs);
  const next = () =>
    advance(step, async (back) => planReview(name, { command, source, inputs: await read() }, command, back)).catch(blame);
  async function look() {
    await call("POST", "deployments", { name, source });
    location.hash = addressOf(name);
  }
  const wants = service.inputs ? `takes ${count(service.inputs.length, "input")}` : "takes no inputs";
  const step = card(
    "Inputs",
    h(
      "p",
      { class: "muted" },
      `The service has ${count(service.nodes.length, "node")} and ${wants}. Nothing runs until you confirm the plan.`,
    ),
    warningNotice(service.warnings),
    form(
      next,
      h("div", { class: "fields columns" }, elements),
      actions(h("button", { class: "primary" }, "Show the plan"), back),
    ),
    isNew && form(look, h("button", { class: "link" }, "Add it without deploying, to look at its diagram first")),
  );
  return step;
}

/** @param {string} title @param {import("../dom.js").Child[]} children */
function card(title, ...children) {
  return h("section", { class: "card stack" }, h("h2", { tabindex: -1 }, title), children);
}

/**
 * Puts the next step in place of this one, which stays as it is for the way back.
 * @param {HTMLElement} step
 * @param {(back: HTMLElement) => HTMLElement | Promise<HTMLElement>} makeNext
 */
async function advance(step, makeNext) {
  /** @type {HTMLElement} */
  const back = h("button", { type: "button", click: () => swap(back.closest("section") ?? back, step) }, "Back");
  swap(step, await makeNext(back));
}
