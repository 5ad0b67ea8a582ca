// Leads from a source through its inputs to a plan, and from there to a run.

import { addressOf } from "../addresses.js";
import { call, deploymentPath, isKind, Refusal } from "../api.js";
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { inputFields } from "../parts/inputs.js";
import { warningNotice } from "../parts/problems.js";
import { planReview } from "../parts/review.js";
import { sourceFields } from "../parts/source.js";
import { advance, cancel, card } from "../parts/steps.js";
import { actions, field, form } from "../parts/widgets.js";
import { count } from "../words.js";

/** @typedef {import("../live.js").Live} Live */

/**
 * @typedef {object} Subject
 * @property {string} name
 * @property {string} label What to call the button that starts it.
 * @property {Api.RunRequest} request All but the inputs.
 * @property {Api.Input[]} inputs Those in use.
 * @property {Draft[]} drafts First that of the inputs.
 * @property {NewName} [newName] Is set where the deployment is yet to be made.
 */

/** A name that is to be a new deployment's, unless someone else takes it first. */
class NewName {
  #isOurs = false;

  /** @param {string} name */
  constructor(name) {
    this.name = name;
  }

  async check() {
    if (this.#isOurs) return;
    const taken = await call("GET", deploymentPath(this.name)).catch((error) => {
      if (!isKind(error, "not_found")) throw error;
    });
    if (taken) throw new Refusal({ kind: "refused", message: `The name ${this.name} is taken. Choose another.` });
  }

  /** @param {Api.Source} [source] */
  async take(source) {
    if (this.#isOurs) return;
    await call("POST", "deployments", { name: this.name, source }).catch(async (error) => {
      await this.check();
      throw error;
    });
    this.#isOurs = true;
  }
}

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
  const drafts = [new Draft("inputs"), new Draft("source")];
  let newName = new NewName("");
  /** @returns {Promise<Subject>} */
  async function subject() {
    if (newName.name !== name.value) newName = new NewName(name.value);
    await newName.check();
    return { name: name.value, label: `Deploy ${name.value}`, request: { command: "deploy" }, inputs: [], drafts, newName };
  }
  const step = sourceStep(subject, drafts[1], cancel(undefined, ...drafts), field("Name", name, title));
  return h("div", { class: "stack narrow" }, h("header", { class: "heading" }, h("h1", {}, "New deployment")), step);
}

/** @param {Live} live */
export async function newVersionView(live) {
  const { name, source } = live.deployment;
  const drafts = [new Draft("inputs", name), new Draft("source", name)];
  return sourceStep(async () => ({ ...subjectOf(live), drafts }), drafts[1], cancel(name, ...drafts), undefined, source);
}

/** @param {Live} live @param {Api.RunRequest} [request] */
export async function updateView(live, request) {
  /** @type {Api.DrawnService} */
  const { service } = await call("POST", `${live.path}/preview`);
  const subject = subjectOf(live, request);
  const back = cancel(subject.name, ...subject.drafts);
  return service.inputs ? inputsStep(subject, service, back) : planReview({ ...subject, back }, subject.request);
}

/** @param {Live} live @param {Api.RunRequest} [request] @returns {Subject} */
function subjectOf({ deployment: { name, unfinished }, isDeployed, inputs }, request) {
  // Only a deploy that resumes spares the finished nodes that share a mended file.
  request ??= unfinished === "deploy" ? { command: "deploy", resume: true } : { command: isDeployed ? "update" : "deploy" };
  return { name, label: `${isDeployed ? "Update" : "Deploy"} ${name}`, request, inputs, drafts: [new Draft("inputs", name)] };
}

/**
 * @param {() => Promise<Subject>} findSubject
 * @param {Draft} draft
 * @param {HTMLElement} back
 * @param {HTMLElement} [firstField]
 * @param {Api.Source} [present]
 */
function sourceStep(findSubject, draft, back, firstField, present) {
  const { element, read } = sourceFields(present);
  /** @param {Record<string, string>} values */
  async function next(values) {
    const [subject, source] = [await findSubject(), await read(values)];
    const service = await call("POST", "describe", { source });
    await advance(step, (back) => inputsStep({ ...subject, request: { ...subject.request, source } }, service, back));
  }
  const step = card("The service", form(next, firstField, element, actions(h("button", { class: "primary" }, "Next"), back)));
  draft.follow(step);
  return step;
}

/** @param {Subject} subject @param {Api.Service} service @param {HTMLElement} back */
function inputsStep({ name, label, request, inputs, drafts, newName }, service, back) {
  const { element, read, blame } = inputFields(service.inputs ?? [], inputs, drafts[0]);
  const claim = async () => newName?.take(request.source);
  /** @param {HTMLElement} back */
  async function review(back) {
    const asked = { ...request, inputs: await read() };
    // The plan for a name that was taken meanwhile would be about another's nodes.
    return planReview({ name, label, back, drafts, claim }, asked).finally(() => newName?.check());
  }
  async function look() {
    await claim();
    for (const draft of drafts) draft.discard();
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
    form(() => advance(step, review).catch(blame), element, actions(h("button", { class: "primary" }, "Show the plan"), back)),
    newName && form(look, h("button", { class: "link" }, "Add it without deploying, to look at its diagram first")),
  );
  return step;
}
