// Shows one run, with its operations on a timeline.

import { call } from "../api.js";
import { h } from "../dom.js";
import { causes } from "../parts/failures.js";
import { keptFresh, loaded } from "../parts/loaded.js";
import { logList } from "../parts/logs.js";
import { badge, table } from "../parts/widgets.js";
import { duration, moment, outcomeVerdict } from "../words.js";

/** @typedef {import("../live.js").Live} Live */

/** @param {Live} live @param {number} number */
export function runView(live, number) {
  /** @returns {Promise<Api.Report>} */
  const load = () => call("GET", `${live.path}/history/${number}`);
  return keptFresh(live, load, (report) =>
    h(
      "section",
      { class: "card stack" },
      h(
        "header",
        {},
        h("div", { class: "title" }, h("h2", {}, `Run ${report.run}: ${report.command}`), badge(outcomeVerdict(report.outcome))),
        h("p", { class: "muted" }, `Started ${moment(report.started)}`, report.by && ` by ${report.by}`, `. ${report.summary}`),
      ),
      report.failures && h("div", { class: "notice bad" }, causes(live.deployment.name, report)),
      timeline(live, report),
    ),
  );
}

/** @param {Live} live @param {Api.Report} report */
function timeline(live, { run, outcome, started, operations = [] }) {
  if (operations.length === 0) {
    return h(
      "p",
      { class: "muted" },
      outcome === "running" ? "The timeline comes when the run ends." : "No operation was recorded.",
    );
  }
  const offset = (/** @type {Api.OperationRun} */ operation) => (Date.parse(operation.started) - Date.parse(started)) / 1000;
  const length = operations.reduce((most, operation) => Math.max(most, offset(operation) + operation.seconds), 0.001);

  /** @param {Api.OperationRun} operation */
  function bar(operation) {
    const title = `${operation.operation}: ${operation.outcome} after ${duration(operation.seconds)}`;
    const element = h("span", { class: `span ${outcomeVerdict(operation.outcome).tone}`, title }, operation.operation);
    element.style.left = `${(100 * offset(operation)) / length}%`;
    element.style.width = `${(100 * operation.seconds) / length}%`;
    return element;
  }

  const byNode = Map.groupBy(
    operations.toSorted((a, b) => offset(a) - offset(b)),
    (operation) => operation.node,
  );
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => h("span", {}, part ? duration(part * length) : "0"));
  const lanes = [...byNode.values()].map((own) => lane(live, run, own, own.map(bar)));
  return h("div", { class: "timeline" }, h("div", { class: "ticks" }, ticks), lanes);
}

/**
 * One node's line, which opens to its operations and their logs.
 * @param {Live} live
 * @param {number} run
 * @param {Api.OperationRun[]} operations
 * @param {HTMLElement[]} bars
 */
function lane(live, run, operations, bars) {
  const [{ node, name }] = operations;
  const rows = () => operations.map((o) => [o.operation, o.host, duration(o.seconds), badge(outcomeVerdict(o.outcome))]);
  const { element, reload } = loaded(
    () => call("GET", `${live.path}/logs?${new URLSearchParams({ node, run: String(run) })}`),
    (logs) => [table(["Operation", "Host", "Took", "Outcome"], rows()), ...logList(logs)],
  );
  return h(
    "details",
    { toggle: reload },
    h("summary", {}, h("span", { title: name }, name), h("span", { class: "lane" }, bars)),
    element,
  );
}
