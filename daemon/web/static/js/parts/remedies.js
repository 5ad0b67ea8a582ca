// Puts an error's remedies into the page's words, with a link where the page can do the thing.

import { addressOf } from "../addresses.js";
import { h } from "../dom.js";
import { few } from "../words.js";

/** Where remedies lead: a deployment, and the run that failed. @typedef {{name: string, run?: Api.Run}} Place */

/** The view that makes a request again, where it is not the update. @type {Record<string, string>} */
const views = {
  promote: "promote",
  rollback: "rollback",
  undeploy: "undeploy",
  scale: "scale",
  run: "workflows",
  notify: "workflows",
};

/** @param {Api.Remedy} remedy @param {Api.Run} [run] @returns {[text: string, ...view: string[]] | undefined} */
function wordsFor({ kind, text = "", nodes = [], revision }, run) {
  const plan = run?.schedule ? ["turn", run.schedule] : [views[run?.command ?? ""] ?? "update"];
  /** @type {Record<string, [string, ...string[]]>} */
  const words = {
    advice: [text],
    retry: ["Mend the cause, if any, and try again.", "retry"],
    update: ["Apply the changes with an update.", "update"],
    rollback: ["Roll back to the last good revision.", "rollback", String(revision ?? "")],
    undeploy: ["Take it down.", "undeploy"],
    deploy: ["Deploy a service first.", "update"],
    forget: [`If ${few(nodes)} is gone for good, have opera forget it.`, "forget", nodes[0]],
    allow_delete: [`Review the plan, and consent to deleting ${few(nodes)}.`, ...plan],
    rerun: [`Choose in the plan to run the steps of ${few(nodes)} again.`, ...plan],
    keep: [`Choose in the plan to keep ${few(nodes)} as it is.`, ...plan],
    replace: [`Choose in the plan to replace ${few(nodes)}.`, ...plan],
    force: ["It goes ahead only when forced, on the command line or through the API."],
    wait: ["Try again when that has ended."],
    replan: ["Make a new plan.", ...plan],
    approve: ["See the change that waits for approval.", "approvals", text],
    see_status: ["See where the nodes stand.", "nodes"],
    see_history: ["The history lists those that are kept.", "history"],
    name_source: ["Give it a new version of its source.", "source"],
    give_input: [`Give ${text} a value among the inputs.`],
    give_profile: ["Put the profile beside the service."],
    convert: ["Convert it to YAML first, on the command line."],
    reach_workers: [`Start opera with the same Temporal server, ${text}, and worker key.`],
    relocate: ["Or move it to this machine for good, with opera update --relocate."],
    clean_state: ["An admin can set the state aside, with a deploy from a clean state."],
    other_state: ["Or choose another deployment."],
  };
  return words[kind];
}

/** @param {Api.Remedy[]} [remedies] @param {Place} [place] Without one, there are no links. */
export function remedyList(remedies = [], place = undefined) {
  return remedies.map((remedy) => {
    const [text, ...view] = wordsFor(remedy, place?.run) ?? [];
    return text && h("p", {}, place && view.length > 0 ? h("a", { href: addressOf(place.name, ...view) }, text) : text);
  });
}
