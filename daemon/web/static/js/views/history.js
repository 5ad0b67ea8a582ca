// Lists a deployment's runs, newest first.

import { addressOf } from "../addresses.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { keptFresh } from "../parts/loaded.js";
import { aside, badge, empty, table } from "../parts/widgets.js";
import { capitalised, gist, moment, outcomeVerdict } from "../words.js";

/** @param {import("../live.js").Live} live */
export function historyView(live) {
  /** @returns {Promise<Api.Report[]>} */
  const load = async () => (await call("GET", `${live.path}/history`)).runs;
  return keptFresh(live, load, (runs) => {
    if (runs.length === 0) return empty("Nothing has run yet");
    const rows = runs
      .toReversed()
      .map((run) => [
        run.run === 0
          ? [capitalised(run.command), aside("did not act")]
          : [
              h(
                "a",
                { class: "name", href: addressOf(live.deployment.name, "history", run.run) },
                `Run ${run.run}: ${run.command}`,
              ),
              aside(`revision ${run.revision}`),
            ],
        badge(outcomeVerdict(run.outcome)),
        gist(run),
        [moment(run.started), aside(run.by && `by ${run.by}`)],
      ]);
    return h("div", { class: "card" }, table(["Run", "Outcome", "Summary", "Started"], rows));
  });
}
