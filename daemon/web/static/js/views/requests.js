// Lists the views that ask for a run, by their part of the address.

import { call } from "../api.js";
import { planReview } from "../parts/review.js";
import { cancel } from "../parts/steps.js";
import { newVersionView, updateView } from "./change.js";
import { forgetView } from "./forget.js";
import { importView } from "./import.js";
import { plannerView } from "./planner.js";
import { retryView } from "./retry.js";

/** @typedef {import("../live.js").Live} Live */
/** @typedef {(live: Live, item: string) => Promise<HTMLElement>} View */

/** The roles of the views that are not an operator's. @type {Record<string, Api.Role>} */
export const roles = { source: "admin", plan: "planner" };

/** @type {Record<string, View>} */
export const requestViews = {
  update: (live) => updateView(live),
  source: newVersionView,
  plan: plannerView,
  retry: retryView,
  import: importView,
  forget: forgetView,
  undeploy: (live) => review(live, "Undeploy", { command: "undeploy", resume: live.deployment.unfinished === "undeploy" }),
  promote: (live) => review(live, "Promote", { command: "promote" }),
  rollback: (live, revision) =>
    review(
      live,
      "Roll back",
      { command: "rollback", revision: Number(revision) },
      revision && `It goes to revision ${revision}.`,
    ),
  rerun: (live, node) => review(live, "Update", { command: "update", rerun: [node] }),
  replace: (live, node) => review(live, "Update", { command: "update", replace: [node] }),
  delete: (live, leftOver) => review(live, "Update", { command: "update", allow_delete: [leftOver] }),
  heal: (live) =>
    review(
      live,
      "Heal",
      { command: "redeploy", mode: "heal" },
      "It also checks every node, and runs the steps of those that have drifted again.",
    ),
  reapply: (live) => review(live, "Reapply", { command: "redeploy", mode: "reapply" }),
  recreate: (live) => review(live, "Recreate", { command: "redeploy", mode: "recreate" }),
  turn: turnView,
};

/** @param {Live} live @param {string} verb @param {Api.RunRequest} request @param {string} [intro] */
function review({ deployment: { name } }, verb, request, intro) {
  return planReview({ name, label: `${verb} ${name}`, back: cancel(name), intro }, request);
}

/** The plan of what a schedule asks for. @type {View} */
async function turnView(live, id) {
  /** @type {Api.Schedule} */
  const schedule = await call("GET", `${live.path}/schedules/${encodeURIComponent(id)}`);
  const { workflow, mode, target, rerun, keep, replace, allow_delete, rollback, keep_going, workers, retries } = schedule;
  const what = workflow ? { command: "run", workflow } : { command: "redeploy", mode, target, rerun, keep, replace, rollback };
  const request = { ...what, allow_delete, keep_going, workers, retries, inputs_of: id };
  const intro = "This is the schedule's turn, taken now. What you agree to here holds for this run alone.";
  return review(live, workflow ? `Run ${workflow} on` : "Redeploy", request, intro);
}
