// Shows one run: how it went, what it found, and its operations on a timeline.

import { call } from "../api.js";
import { h } from "../dom.js";
import { causes } from "../parts/failures.js";
import { findings } from "../parts/findings.js";
import { keptFresh } from "../parts/loaded.js";
import { runNotes } from "../parts/notes.js";
import { errorNotice } from "../parts/problems.js";
import { Timeline } from "../parts/timeline.js";
import { badge } from "../parts/widgets.js";
import { may } from "../session.js";
import { poll } from "../timing.js";
import { few, moment, outcomeVerdict, runHeading } from "../words.js";
import { outputTable } from "./outputs.js";

/** @param {import("../live.js").Live} live @param {AbortSignal} signal @param {string} which A run's ID or number. */
export function runView(live, signal, which) {
  const { name } = live.deployment;
  const notes = h("div");
  const timeline = new Timeline(live.path);
  /** @type {Api.Report | undefined} */
  let acted;

  /** @returns {Promise<{report: Api.Report, run?: Api.Run}>} */
  async function load() {
    /** @type {Api.History["runs"]} */
    const numbered = /^\d+$/.test(which) ? (await call("GET", `${live.path}/history`)).runs : [];
    const path = `${live.path}/runs/${encodeURIComponent(numbered.find(({ run }) => run === Number(which))?.id ?? which)}`;
    /** @type {Api.Run} */
    const run = await call("GET", path);
    // While it runs, the deployment's own stream is one of the few connections that a browser allows.
    if (!notes.firstChild && !["queued", "running"].includes(run.status)) notes.append(runNotes(path, signal));
    if (!run.number) {
      const { command, by, queued, status, summary = "" } = run;
      return {
        run,
        report: { run: 0, revision: 0, command, by, started: queued, outcome: status, summary: run.error ? "" : summary },
      };
    }
    const report = await call("GET", `${live.path}/history/${run.number}`);
    acted = report;
    draw();
    return { report };
  }

  function draw() {
    if (acted) timeline.show(acted, acted.outcome === "running" ? live.operations : (acted.operations ?? []));
  }

  const summary = keptFresh(live, load, ({ report, run }) => [
    header(report),
    run?.error && errorNotice(run.error, may("operator") || run.approval ? { name, run } : undefined),
    report.failures && h("div", { class: "notice bad" }, causes(name, report)),
    report.waiting && h("p", {}, `Left to change at the promotion: ${few(report.waiting)}`),
    report.untouched && h("p", {}, `Not created again: ${few(report.untouched)}`),
    findings(name, report),
    report.outputs && outputTable(report.outputs),
    report.run > 0 &&
      report.outcome !== "running" &&
      !report.operations &&
      h("p", { class: "muted" }, "No operation was recorded."),
  ]);
  poll(() => acted?.outcome === "running" && draw(), signal, 500);
  return h("section", { class: "card stack" }, summary, notes, timeline.element);
}

/** @param {Api.Report} report */
function header(report) {
  const { outcome, started, by, summary } = report;
  return h(
    "header",
    {},
    h("div", { class: "title" }, h("h2", {}, runHeading(report)), badge(outcomeVerdict(outcome))),
    h("p", { class: "muted" }, `Started ${moment(started)}`, by && ` by ${by}`, `. ${summary}`),
  );
}
