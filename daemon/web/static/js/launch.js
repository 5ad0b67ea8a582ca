// Starts runs.

import { call, deploymentPath, Refusal } from "./api.js";
import { pause } from "./timing.js";

/**
 * Starts a run, and waits until it acts. One that is refused before that is thrown, so
 * that the form which asked for it is still there.
 * @param {string} name The deployment's.
 * @param {Api.RunRequest} request
 */
export async function launch(name, request) {
  const runs = `${deploymentPath(name)}/runs`;
  /** @type {Api.Run} */
  let run = await call("POST", runs, { ...request, only_if_idle: true });
  // One that stays in the queue waits for other deployments, which may take long.
  for (let round = 0; !run.number && (run.status === "running" || (run.status === "queued" && round < 10)); round++) {
    await pause(Math.min(50 * 2 ** round, 500));
    run = await call("GET", `${runs}/${run.id}`);
  }
  if (run.error && !run.number) throw new Refusal(run.error);
  return run;
}
