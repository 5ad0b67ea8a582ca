// Finishes what a run began, with the request that its failure names.

import { call } from "../api.js";
import { planReview } from "../parts/review.js";
import { cancel } from "../parts/steps.js";
import { updateView } from "./change.js";

/** The commands that can leave a deployment unfinished, with the verb for those that take no inputs. */
const verbs = new Map([
  ["deploy", ""],
  ["update", ""],
  ["redeploy", ""],
  ["rollback", "Roll back"],
  ["promote", "Promote"],
  ["scale", "Scale"],
  ["undeploy", "Undeploy"],
]);

/** @param {import("../live.js").Live} live */
export async function retryView(live) {
  const { name } = live.deployment;
  const request = await findRequest(live);
  const verb = request && verbs.get(request.command);
  return verb ? planReview({ name, label: `${verb} ${name}`, back: cancel(name) }, request) : updateView(live, request);
}

/** @param {import("../live.js").Live} live @returns {Promise<Api.RunRequest | undefined>} */
async function findRequest({ path, deployment: { unfinished } }) {
  /** @type {Api.Run[]} */
  const runs = (await call("GET", `${path}/runs?limit=1000`)).items;
  const last = runs.find(({ number, command }) => number && verbs.has(command));
  /** @type {Api.Run | undefined} */
  const run = last && (await call("GET", `${path}/runs/${last.id}`));
  const named = run?.error?.remedies?.find(({ kind }) => kind === "retry")?.request;
  if (named && unfinished) return named;
  // A run that was killed names none.
  if (unfinished === "undeploy") return { command: unfinished, resume: true };
  if (unfinished === "rollback") return { command: unfinished };
  return unfinished && run?.command === "promote" ? { command: "promote" } : undefined;
}
