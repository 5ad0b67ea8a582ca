// Checks the nodes' health and drift, and leads to the ways of repairing them.

import { addressOf } from "../addresses.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { launch } from "../launch.js";
import { findings } from "../parts/findings.js";
import { keptFresh } from "../parts/loaded.js";
import { card } from "../parts/steps.js";
import { actionButton, actions, empty, linkButton, table } from "../parts/widgets.js";
import { may } from "../session.js";
import { moment } from "../words.js";

const repairs = [
  ["Heal", "heal", "Runs the steps of the nodes that have drifted again."],
  ["Reapply", "reapply", "Configures and starts every node again."],
  ["Recreate", "recreate", "Deletes every node, and creates it anew."],
];

/** @param {import("../live.js").Live} live */
export function healthView(live) {
  const { name } = live.deployment;
  if (!live.isDeployed) return empty("Nothing is deployed");
  /** @param {string} label @param {boolean} health */
  const check = (label, health) => actionButton(label, () => launch(name, { command: "drift", health }));

  async function load() {
    /** @type {Api.Report[]} */
    const runs = (await call("GET", `${live.path}/history`)).runs;
    const last = runs.findLast(({ command, outcome }) => command === "drift" && outcome === "done");
    return { last, isOld: Boolean(last && runs.some(({ run, command }) => run > last.run && command !== "drift")) };
  }
  const result = keptFresh(live, load, ({ last, isOld }) => {
    if (!last) return h("p", { class: "muted" }, "No check has run yet.");
    return [
      h("p", {}, `${moment(last.started)}: ${last.summary}`),
      isOld && h("p", { class: "notice busy" }, "There has been a run since, so this may be out of date."),
      findings(name, last),
    ];
  });
  const ways = repairs.map(([label, part, text]) => [linkButton(label, addressOf(name, part)), text]);
  return h(
    "div",
    { class: "stack" },
    card(
      "Are the nodes as they were deployed?",
      h(
        "p",
        { class: "muted" },
        "A health check asks each node whether it works. A drift check also tries its playbooks in check mode. Neither changes anything.",
      ),
      may("operator") && actions(check("Check health now", true), check("Check for drift", false)),
      result,
    ),
    may("operator") && card("Repair", table(["Way", "What it does, after a plan"], ways)),
  );
}
