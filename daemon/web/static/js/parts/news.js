// The notice above a deployment: the run under way, or what went wrong and what to do next.

import { addressOf } from "../addresses.js";
import { bind, h } from "../dom.js";
import { may } from "../session.js";
import { few, runTitle } from "../words.js";
import { causes } from "./failures.js";
import { leftOverNotice } from "./plan.js";
import { errorNotice } from "./problems.js";
import { remedyList } from "./remedies.js";
import { runNotice } from "./running.js";
import { approvalNotice, versionNotices } from "./standing.js";
import { actions, linkButton } from "./widgets.js";

/** @typedef {import("../live.js").Live} Live */

/** @param {Live} live @param {boolean} withOutcome */
export function news(live, withOutcome) {
  const element = h("div", { class: "news stack close", "aria-live": "polite" });
  const running = runNotice(live);
  const show = bind(element, () => {
    if (live.broken)
      return h("p", { class: "notice busy" }, "The connection to opera is lost, so this may be out of date. Trying again…");
    if (live.isBusy) return running;
    if (!withOutcome) return undefined;
    const refused = refusal(live);
    const versions = versionNotices(live.deployment, live.drawn?.service, Boolean(refused));
    return [approvalNotice(live.deployment), refused, outcome(live), rolloutNotice(live), ...versions, leftOvers(live)];
  });
  live.watch(() => {
    const { applied_revision, left_over, underway } = live.drawn?.service ?? {};
    show([Boolean(live.broken), live.isBusy || [live.deployment, live.failed?.id, applied_revision, left_over, underway]]);
  });
  return element;
}

/** Why the last request did not get to act. @param {Live} live */
function refusal({ deployment: { name, error, last_run }, failed }) {
  if (error) return errorNotice({ message: error });
  if (!failed?.error || failed.number || Date.parse(failed.queued) < Date.parse(last_run?.started ?? "1970")) return undefined;
  const message = `The last ${failed.schedule ? "scheduled " : ""}${runTitle(failed)} did not start: ${failed.error.message}`;
  return errorNotice({ ...failed.error, message }, may("operator") ? { name, run: failed } : undefined);
}

/** @param {Live} live */
function outcome(live) {
  const { name, status, rollout, last_run: report } = live.deployment;
  const isUnfinished = live.isDeployed && status !== "deployed" && rollout?.state !== "waiting at its canary";
  if (!report || report.outcome === "done") {
    const headline = h("p", { class: "headline" }, "The service is not fully deployed");
    return isUnfinished && h("div", { class: "notice busy" }, headline, nextSteps(live));
  }
  const forget = live.failed?.error?.remedies?.filter(({ kind }) => kind === "forget");
  return h(
    "div",
    { class: "notice bad" },
    h("p", { class: "headline" }, report.summary || `The ${runTitle(report)} was interrupted.`),
    causes(name, report),
    isUnfinished && nextSteps(live, report.outcome === "failed"),
    may("operator") && remedyList(forget, { name }),
  );
}

/** A rollout that has stopped. A halted one has its ways on in the failure's notice. @param {Live} live */
function rolloutNotice({ deployment: { name, rollout, last_run: report } }) {
  if (!rollout) return undefined;
  const ways = may("operator")
    ? actions(linkButton("Promote", addressOf(name, "promote"), "primary"), linkButton("Roll back", addressOf(name, "rollback")))
    : h("p", {}, "An operator can promote it, or roll it back.");
  return h(
    "div",
    { class: "notice busy" },
    h("p", { class: "headline" }, `The rollout of ${few(rollout.templates)} is ${rollout.state}`),
    report?.waiting && h("p", {}, `Still to change: ${few(report.waiting)}`),
    rollout.state === "waiting at its canary" && ways,
  );
}

/** @param {Live} live */
function leftOvers({ deployment, drawn }) {
  /** @param {Api.LeftOver} left */
  const offers = ({ name }) => [
    h("a", { href: addressOf(deployment.name, "delete", name) }, "Delete it"),
    h("a", { href: addressOf(deployment.name, "forget", name) }, "Forget it"),
  ];
  return leftOverNotice(drawn?.service.left_over, may("operator") ? offers : undefined);
}

/** @param {Live} live @param {boolean} [hasFailed] */
function nextSteps({ deployment: { name, unfinished }, drawn }, hasFailed) {
  if (!may("operator")) return h("p", {}, "An operator can try it again.");
  const { applied_revision: applied, attempted_revision: attempted } = drawn?.service ?? {};
  const hasWayBack = unfinished !== "undeploy" && unfinished !== "rollback" && Boolean(applied) && applied !== attempted;
  return actions(
    linkButton(hasFailed === undefined ? "Finish it" : "Try again", addressOf(name, "retry"), "primary"),
    hasWayBack && linkButton("Roll back", addressOf(name, "rollback")),
    h("span", {}, hasFailed && "Mend the cause first. ", "It goes on from where it stopped."),
  );
}
