// Starts runs, and leads to where they show.

import { addressOf } from "./addresses.js";
import { call, deploymentPath, Refusal } from "./api.js";
import { pause } from "./timing.js";

/** Starts a run, and waits as `begun` does. @param {string} name The deployment's. @param {Api.RunRequest} request */
export async function launch(name, request) {
  return begun(name, await call("POST", `${deploymentPath(name)}/runs`, { ...request, only_if_idle: true }));
}

/**
 * Waits until a run acts, or is held for approval. One that is refused before that is
 * thrown, so that the form which asked for it is still there.
 * @param {string} name
 * @param {Api.Run} run
 */
export async function begun(name, run) {
  // One that stays in the queue waits for other runs, which may take long.
  for (let round = 0; !run.number && (run.status === "running" || (run.status === "queued" && round < 10)); round++) {
    await pause(Math.min(50 * 2 ** round, 500));
    run = await call("GET", `${deploymentPath(name)}/runs/${run.id}`);
  }
  if (run.error && !run.number && !run.approval) throw new Refusal(run.error);
  return run;
}

/** Opens the approval that a run waits for, its report if that holds its result, or else the nodes.
 * @param {string} name @param {Api.Run} run @param {string[]} usual Another place than the nodes. */
export function goTo(name, run, ...usual) {
  const result = isInvocation(run) ? ["history", run.id] : usual;
  location.hash = addressOf(name, ...(run.approval ? ["approvals", run.approval] : result));
}

/** Reports whether a command runs steps that the user names, and changes nothing that is wanted. @param {{command: string}} request */
export function isInvocation({ command }) {
  return command === "run" || command === "notify";
}
