// Says where a deployment stands against its source, its inputs and the changes that were asked for.

import { addressOf } from "../addresses.js";
import { h } from "../dom.js";
import { may } from "../session.js";
import { count, few, moment } from "../words.js";

/** The last attempt if it failed, unless the last run is that one and tells of it. @param {Api.Deployment} deployment */
export function failedAttempt({ last_attempted: tried, last_run: run }) {
  const isTold =
    tried && run && Date.parse(run.started) > Date.parse(tried.time) && run.outcome !== "done" && run.command !== "run";
  return tried?.error && !isTold ? tried : undefined;
}

/** @param {Api.Deployment} deployment */
export function approvalNotice({ name, approvals = [] }) {
  const href = approvals.length === 1 ? addressOf(name, "approvals", approvals[0]) : addressOf(name, "approvals");
  const text = `${count(approvals.length, "change")} ${approvals.length === 1 ? "waits" : "wait"} for approval. `;
  return approvals.length > 0 && h("p", { class: "notice busy" }, text, h("a", { href }, "Review"));
}

/** @param {Api.Deployment} deployment @param {Api.Service | undefined} service @param {boolean} isRefusalShown */
export function versionNotices(deployment, service, isRefusalShown) {
  const { name, rolled_back, reads = [] } = deployment;
  const tried = isRefusalShown ? undefined : failedAttempt(deployment);
  const moved = reads.filter(({ pending }) => pending).map((read) => `${read.input} (from ${read.deployment}/${read.output})`);
  const update = may("operator") && h("a", { href: addressOf(name, "update") }, "Apply it with an update.");
  return [
    tried &&
      h(
        "p",
        { class: "notice bad" },
        `Not applied, ${moment(tried.time)}: ${[tried.source, tried.error].filter(Boolean).join(": ")}`,
      ),
    deployment.status !== "deployed" &&
      service?.underway &&
      h(
        "p",
        { class: "notice busy" },
        `Revision ${service.underway.number} has reached only some nodes: ${service.underway.source}`,
      ),
    rolled_back && h("p", { class: "notice" }, `Rolled back from ${rolled_back.source}. Schedules wait for a newer source.`),
    moved.length > 0 &&
      h("p", { class: "notice busy" }, `A change is pending, since an output has moved: ${few(moved)}. `, update),
  ];
}
