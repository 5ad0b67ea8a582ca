// The notice above a deployment: the run under way, or what went wrong and what to do next.

import { addressOf } from "../addresses.js";
import { call } from "../api.js";
import { bind, h } from "../dom.js";
import { may } from "../session.js";
import { capitalised, count, few } from "../words.js";
import { causes } from "./failures.js";
import { leftOverNotice } from "./plan.js";
import { errorNotice } from "./problems.js";
import { actionButton, actions, linkButton } from "./widgets.js";

/** @typedef {import("../live.js").Live} Live */

/** @param {Live} live @param {boolean} withOutcome */
export function news(live, withOutcome) {
  const element = h("div", { class: "news", "aria-live": "polite" });
  const progress = h("progress", { "aria-label": "Nodes done" });
  const tally = h("span", { class: "muted", "aria-live": "off" });
  const show = bind(element, () =>
    live.broken
      ? brokenNotice()
      : live.isBusy
        ? runNotice(live, progress, tally)
        : withOutcome && [outcome(live), rolloutNotice(live), leftOverNotice(live.drawn?.service.left_over)],
  );
  live.watch(() => {
    const { done = 0, total = 0 } = live.run ?? {};
    progress.hidden = tally.hidden = total === 0;
    progress.value = total && done / total;
    tally.textContent = `${done} of ${count(total, "node")}`;
    show([
      Boolean(live.broken),
      live.run?.id,
      live.deployment,
      live.refused,
      live.drawn?.service.applied_revision,
      live.drawn?.service.left_over,
    ]);
  });
  return element;
}

function brokenNotice() {
  return h("p", { class: "notice busy" }, "The connection to opera is lost, so this may be out of date. Trying again…");
}

/** @param {Live} live @param {HTMLElement[]} gauges */
function runNotice({ run, deployment, path }, ...gauges) {
  if (!run) return h("p", { class: "notice busy" }, `A run is under way: ${deployment.running}`);
  let asked = false;
  const stop = actionButton("Stop", async () => {
    await call("POST", `${path}/runs/${run.id}/cancel?force=${asked}`);
    asked = true;
    headline.textContent = "Stopping once the running operations end. Press again to cut them off.";
  });
  const headline = h("span", { class: "headline" }, `${capitalised(run.command)} by ${run.by} is under way`);
  const timeline = h("a", { href: addressOf(deployment.name, "history", "last") }, "Timeline");
  const rollout = deployment.rollout?.state === "under way" && h("span", {}, rolloutText(deployment.rollout));
  return h("div", { class: "notice running" }, headline, rollout, gauges, timeline, may("operator") && !run.outside && stop);
}

/** @param {Live} live */
function outcome(live) {
  const { name, status, error, rollout, last_run: report } = live.deployment;
  if (error) return errorNotice({ message: error });
  if (live.refused?.error) {
    const { command, error } = live.refused;
    return errorNotice(
      { ...error, message: `The last ${command} did not start: ${error.message}` },
      may("operator") ? name : undefined,
    );
  }
  if (!report || report.outcome === "done") return undefined;
  const isUnfinished = live.isDeployed && status !== "deployed" && rollout?.state !== "waiting at its canary";
  return h(
    "div",
    { class: "notice bad" },
    h("p", { class: "headline" }, `The ${report.command} ${report.outcome === "failed" ? "failed" : "was interrupted"}`),
    causes(name, report),
    isUnfinished && nextSteps(live, report),
  );
}

/** @param {Api.Rollout} rollout */
function rolloutText({ state, templates }) {
  return `The rollout of ${few(templates)} is ${state}`;
}

/** A rollout that has stopped, with the ways on unless a failure's notice has them. @param {Live} live */
function rolloutNotice(live) {
  const { name, rollout, last_run: report } = live.deployment;
  if (!rollout) return undefined;
  const headline = h("p", { class: "headline" }, rolloutText(rollout));
  if (rollout.state !== "waiting at its canary") {
    return h("div", { class: "notice busy" }, headline, report?.outcome === "done" && nextSteps(live, report));
  }
  const ways = may("operator")
    ? actions(linkButton("Promote", addressOf(name, "promote"), "primary"), linkButton("Roll back", addressOf(name, "rollback")))
    : h("p", {}, "An operator can promote it, or roll it back.");
  return h("div", { class: "notice busy" }, headline, ways);
}

/** @param {Live} live @param {Api.Report} report */
function nextSteps({ deployment: { name, unfinished }, drawn }, { command, outcome }) {
  if (!may("operator")) return h("p", {}, "An operator can try it again.");
  const { applied_revision: applied, attempted_revision: attempted } = drawn?.service ?? {};
  // An update would read the source again, and so head for another revision than these did.
  const wayBack = ["undeploy", "rollback"].find((kind) => kind === unfinished);
  const view = wayBack ?? (command === "promote" ? command : "update");
  return actions(
    linkButton("Try again", addressOf(name, view), "primary"),
    !wayBack && Boolean(applied) && applied !== attempted && linkButton("Roll back", addressOf(name, "rollback")),
    h("span", {}, outcome === "failed" && "Mend the cause first. ", "It goes on from where it stopped."),
  );
}
