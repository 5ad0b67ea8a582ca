// Shows one run: how it went, and its operations on a timeline.

import { call } from "../api.js";
import { h } from "../dom.js";
import { causes } from "../parts/failures.js";
import { keptFresh } from "../parts/loaded.js";
import { Timeline } from "../parts/timeline.js";
import { badge } from "../parts/widgets.js";
import { poll } from "../timing.js";
import { moment, outcomeVerdict } from "../words.js";

/** @param {import("../live.js").Live} live @param {AbortSignal} signal @param {string} which A run's number, or "last". */
export function runView(live, signal, which) {
  const timeline = new Timeline(live.path);
  /** @type {Api.Report | undefined} */
  let report;

  /** @returns {Promise<Api.Report>} */
  async function load() {
    const number = which === "last" ? ((await call("GET", live.path)).last_run?.run ?? 1) : Number(which);
    const loaded = await call("GET", `${live.path}/history/${number}`);
    report = loaded;
    draw();
    return loaded;
  }

  function draw() {
    if (report) timeline.show(report, report.outcome === "running" ? live.operations : (report.operations ?? []));
  }

  const summary = keptFresh(live, load, (shown) => [
    header(shown),
    shown.failures && h("div", { class: "notice bad" }, causes(live.deployment.name, shown)),
    shown.outcome !== "running" && !shown.operations && h("p", { class: "muted" }, "No operation was recorded."),
  ]);
  poll(() => report?.outcome === "running" && draw(), signal, 500);
  return h("section", { class: "card stack" }, summary, timeline.element);
}

/** @param {Api.Report} report */
function header({ run, command, outcome, started, by, summary }) {
  return h(
    "header",
    {},
    h("div", { class: "title" }, h("h2", {}, `Run ${run}: ${command}`), badge(outcomeVerdict(outcome))),
    h("p", { class: "muted" }, `Started ${moment(started)}`, by && ` by ${by}`, `. ${summary}`),
  );
}
