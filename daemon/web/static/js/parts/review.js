// Shows the plan of a request, and starts it once the user agrees.

import { addressOf } from "../addresses.js";
import { call, deploymentPath, isKind } from "../api.js";
import { fill, h, swap } from "../dom.js";
import { goTo, isInvocation, launch } from "../launch.js";
import { Choices } from "./choices.js";
import { diffList } from "./diff.js";
import { optionFields } from "./options.js";
import { deletionConsent, planParts } from "./plan.js";
import { actions, form } from "./widgets.js";

/**
 * @typedef {object} Review
 * @property {string} name The deployment's.
 * @property {string} label What to call the button that starts it.
 * @property {HTMLElement} back The way out.
 * @property {string} [intro] What to know beside the plan.
 * @property {() => Promise<unknown>} [claim] Is called before the run is asked for.
 * @property {import("../drafts.js").Draft[]} [drafts] Those that the run uses up.
 */

/** @param {Review} review @param {Api.RunRequest} request @returns {Promise<HTMLElement>} */
export async function planReview(review, request) {
  const path = deploymentPath(review.name);
  const [plan, deployment] = await Promise.all([call("POST", `${path}/plan`, request), call("GET", path).catch(() => undefined)]);
  const element = planCard(review, request, plan);
  const approval = h(
    "p",
    { class: "notice" },
    "This deployment requires approval, so the change waits until another token accepts it.",
  );
  if (deployment?.require_approval) element.lastElementChild?.prepend(approval);
  return element;
}

/** @param {Review} review @param {Api.RunRequest} request @param {Api.Plan} plan */
export function planCard(review, request, plan) {
  const { name, label, back, intro, claim, drafts = [] } = review;
  const options = optionFields(request, !isInvocation(request) && request.command !== "undeploy");

  /** @param {Api.RunRequest} other @param {string} [why] */
  async function replan(other, why) {
    const next = await planReview(review, { ...other, ...options.read() });
    if (why) next.prepend(h("p", { class: "notice busy", role: "alert" }, why));
    swap(element, next);
  }

  async function start() {
    await claim?.();
    try {
      const run = await launch(name, { ...request, ...options.read(), approved: plan.id });
      for (const draft of drafts) draft.discard();
      if (element.isConnected) goTo(name, run);
    } catch (error) {
      if (!isKind(error, "stale")) throw error;
      await replan(
        request,
        "Nothing was run: the source, the inputs or the deployment had changed since that plan. This is the new one.",
      );
    }
  }

  const choices = new Choices(request, replan);
  const [consent, undecided] = [deletionConsent(plan), plan.changes.filter(({ action }) => action === "undecided")];
  const confirm = h("button", { class: consent ? "danger" : "primary", disabled: undecided.length > 0 }, label);
  const mayImport = !request.source && plan.changes.some(({ action }) => action === "create");
  const [header, ...parts] = planParts(
    plan,
    "This is what will happen",
    (change) => choices.forChange(change),
    (left) => choices.forLeftOver(left),
  );
  /** @type {HTMLElement} */
  const element = h(
    "section",
    { class: "card stack plan" },
    header,
    intro && h("p", {}, intro),
    choices.limit(),
    parts,
    undecided.length > 0 && choices.question(undecided),
    !isInvocation(request) && plan.changes.length > 0 && fileChanges(name, request),
    h(
      "details",
      { class: "options", open: Object.values(options.read()).some(Boolean) },
      h("summary", {}, "Options"),
      h(
        "div",
        { class: "stack" },
        options.element,
        choices.limiter(plan),
        mayImport && h("a", { href: addressOf(name, "import") }, "Import a node that is already there"),
      ),
    ),
    form(start, consent, actions(confirm, back)),
  );
  return element;
}

/** Tries the plan's playbooks in check mode when asked to, since that logs in to the hosts. @param {string} name @param {Api.RunRequest} request */
function fileChanges(name, request) {
  const found = h("div", { class: "stack" });
  const find = async () =>
    fill(found, diffList((await call("POST", `${deploymentPath(name)}/plan`, { ...request, diff: true })).diff));
  return h(
    "div",
    { class: "stack" },
    form(find, h("button", { class: "link" }, "Show the diff: how files on the hosts would change")),
    found,
  );
}
