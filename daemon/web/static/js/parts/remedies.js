// Puts an error's remedies into the page's words, with a link where the page can do the thing.

import { addressOf } from "../addresses.js";
import { h } from "../dom.js";
import { capitalised, few } from "../words.js";

/** The view that makes a request again, by its command. @type {Record<string, string>} */
const views = {
  deploy: "update",
  update: "update",
  redeploy: "update",
  promote: "promote",
  rollback: "rollback",
  undeploy: "undeploy",
};

/** @param {Api.Remedy} remedy @returns {[text: string, view?: string] | undefined} */
function wordsFor({ kind, text = "", nodes = [], request }) {
  /** @type {Record<string, [string, string?]>} */
  const words = {
    advice: [capitalised(text)],
    retry: ["Mend the cause, if any, and try again.", views[request?.command ?? ""]],
    update: ["Apply the changes with an update.", "update"],
    rollback: ["Roll back to the last good revision.", "rollback"],
    undeploy: ["Take it down.", "undeploy"],
    deploy: ["Deploy a service first.", "update"],
    forget: [`If ${few(nodes)} is gone for good, have opera forget it, on the command line or through the API.`],
    allow_delete: [`Review the plan, and consent to deleting ${few(nodes)}.`, "update"],
    rerun: [`Choose in the plan to run the steps of ${few(nodes)} again.`, "update"],
    keep: [`Choose in the plan to keep ${few(nodes)} as it is.`, "update"],
    replace: [`Choose in the plan to replace ${few(nodes)}.`, "update"],
    force: ["It goes ahead only when forced, on the command line or through the API."],
    wait: ["Try again when that has ended."],
    replan: ["Go back, and make a new plan."],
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

/** @param {Api.Remedy[]} [remedies] @param {string} [deployment] The one to link to. */
export function remedyList(remedies = [], deployment = undefined) {
  return remedies.map((remedy) => {
    const [text, view] = wordsFor(remedy) ?? [];
    return text && h("p", {}, deployment && view ? h("a", { href: addressOf(deployment, view) }, text) : text);
  });
}
