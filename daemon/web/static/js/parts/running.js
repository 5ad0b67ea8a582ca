// The notice of the run that is under way.

import { addressOf } from "../addresses.js";
import { bind, h } from "../dom.js";
import { may } from "../session.js";
import { count, runTitle } from "../words.js";
import { batchesOf, batchList } from "./batches.js";
import { actionButton } from "./widgets.js";

/** @param {import("../live.js").Live} live */
export function runNotice(live) {
  const [headline, controls] = [h("span", { class: "headline" }), h("div", { class: "actions" })];
  const progress = h("progress", { "aria-label": "Nodes done" });
  const tally = h("span", { class: "muted", "aria-live": "off" });
  const batches = h("div", { class: "batches", "aria-live": "off" });
  const [showHeadline, showBatches] = [bind(headline, headlineOf), bind(batches, batchList)];
  const showControls = bind(controls, (/** @type {{id?: string, outside?: boolean}} */ { id, outside }) => [
    id && h("a", { href: addressOf(live.deployment.name, "history", id) }, "Timeline"),
    id && may("operator") && !outside && actionButton("Stop", () => live.stop()),
  ]);
  live.watch(() => {
    const { id, outside, command, by, stopping, done = 0, total = 0 } = live.run ?? {};
    progress.hidden = tally.hidden = total === 0;
    progress.value = total && done / total;
    tally.textContent = `${done} of ${count(total, "node")}`;
    showHeadline({ command, by, stopping, holder: live.deployment.running });
    showControls({ id, outside });
    showBatches(id ? batchesOf(live) : []);
  });
  return h("div", { class: "notice running" }, headline, progress, tally, controls, batches);
}

/** @param {Partial<Api.Run> & {holder?: string}} run */
function headlineOf({ command, by, stopping, holder }) {
  if (!command) return `A run is under way: ${holder}`;
  if (!stopping) return `The ${runTitle({ command })} by ${by} is under way`;
  return `Stopping once the running operations end.${may("operator") ? " Press again to cut them off." : ""}`;
}
