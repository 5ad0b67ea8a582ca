// Lists a deployment's runs and revisions, newest first.

import { addressOf } from "../addresses.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { keptFresh } from "../parts/loaded.js";
import { card } from "../parts/steps.js";
import { actions, aside, badge, empty, linkButton, table } from "../parts/widgets.js";
import { may } from "../session.js";
import { gist, moment, outcomeVerdict, runHeading } from "../words.js";

/** @param {import("../live.js").Live} live */
export function historyView(live) {
  const { name } = live.deployment;
  async function load() {
    /** @type {Api.History} */
    const history = await call("GET", `${live.path}/history`);
    return { ...history, mayRollBack: may("operator") && live.isDeployed && !live.isBusy };
  }
  return keptFresh(live, load, ({ runs, revisions, mayRollBack }) => {
    if (runs.length === 0) return empty("Nothing has run yet");
    const newest = revisions.at(-1);
    const revisionRows = revisions.toReversed().map((revision) => {
      const { number, time, source, applied } = revision;
      const back =
        mayRollBack && revision !== newest && linkButton(`Roll back to revision ${number}`, addressOf(name, "rollback", number));
      const state = applied
        ? badge({ text: "applied", tone: "good" })
        : revision === newest && live.isDeployed && badge({ text: "attempted", tone: "busy" });
      return [
        [h("strong", {}, `Revision ${number} `), state],
        source === "." ? "this folder" : source,
        moment(time),
        actions(back),
      ];
    });
    const runRows = runs.toReversed().map((run) => runRow(name, run));
    return [
      revisionRows.length > 0 &&
        card(
          "Revisions",
          h("div", { class: "few-rows" }, table(["Version of the source and inputs", "Source", "Made", ""], revisionRows)),
        ),
      card("Runs", table(["Run", "Outcome", "Summary", "Started"], runRows)),
    ];
  });
}

/** @param {string} deployment @param {Api.History["runs"][0]} run */
function runRow(deployment, run) {
  const link = h("a", { class: "name", href: addressOf(deployment, "history", run.id) }, runHeading(run));
  return [
    [link, aside(run.run ? `revision ${run.revision}` : "did not act")],
    badge(outcomeVerdict(run.outcome)),
    gist(run),
    [moment(run.started), aside(run.by && `by ${run.by}`)],
  ];
}
