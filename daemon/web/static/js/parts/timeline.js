// Draws a run's operations on a line for each node. It can grow while it is being read.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { duration, outcomeVerdict } from "../words.js";
import { loaded } from "./loaded.js";
import { logList } from "./logs.js";
import { badge, table } from "./widgets.js";

/** Round lengths of time, in seconds. The axis is four of one of them. */
const steps = [0.05, 0.1, 0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1800];

export class Timeline {
  /** @type {Map<string, ReturnType<typeof lane>>} */
  #lanes = new Map();
  #ticks = h("div", { class: "ticks" });
  #run = 0;
  #path;
  element = h("div", { class: "timeline" });

  /** @param {string} path The deployment's. */
  constructor(path) {
    this.#path = path;
  }

  /** @param {Api.Report} report @param {Api.OperationRun[]} operations */
  show({ run, started }, operations) {
    if (run !== this.#run) {
      this.#run = run;
      this.#lanes.clear();
      fill(this.element, this.#ticks);
    }
    const spans = operations
      .map((operation) => spanOf(operation, started))
      .filter(({ offset }) => offset >= 0)
      .sort((a, b) => a.offset - b.offset);
    const quarter = spans.reduce((most, { offset, seconds }) => Math.max(most, offset + seconds), 0) / 4;
    const step = steps.find((step) => step >= quarter) ?? 3600 * Math.ceil(quarter / 3600);
    this.element.hidden = spans.length === 0;
    fill(
      this.#ticks,
      [0, 1, 2, 3].map((i) => h("span", {}, i ? duration(i * step) : "0")),
    );
    for (const [node, own] of Map.groupBy(spans, (span) => span.node)) this.#laneOf(node, own[0].name).show(own, 4 * step);
  }

  /** @param {string} node @param {string} name */
  #laneOf(node, name) {
    let found = this.#lanes.get(node);
    if (!found) {
      found = lane(name, `${this.#path}/logs?${new URLSearchParams({ node, run: String(this.#run) })}`);
      this.#lanes.set(node, found);
      this.element.append(found.element);
    }
    return found;
  }
}

/** @typedef {Api.OperationRun & {offset: number}} Span */

/** @param {Api.OperationRun} operation @param {string} origin @returns {Span} */
function spanOf(operation, origin) {
  const start = Date.parse(operation.started);
  const seconds = operation.outcome === "running" ? Math.max(0, Date.now() - start) / 1000 : operation.seconds;
  return { ...operation, seconds, offset: (start - Date.parse(origin)) / 1000 };
}

/** One node's line, which opens to its operations and their logs. @param {string} name @param {string} logPath */
function lane(name, logPath) {
  /** @type {Span[]} */
  let spans = [];
  let version = "";
  const details = loaded(
    async () => ({ logs: await call("GET", logPath), outcomes: spans.map((span) => span.outcome) }),
    ({ logs }) => [table(["Operation", "Host", "Took", "Outcome"], spans.map(row)), ...logList(logs)],
  );
  const bars = h("span", { class: "lane" });
  const element = h(
    "details",
    { toggle: details.reload },
    h("summary", {}, h("span", { title: name }, name), bars),
    details.element,
  );

  /** @param {Span[]} current @param {number} length The axis's, in seconds. */
  function show(current, length) {
    const next = JSON.stringify([current, length]);
    if (next === version) return;
    [spans, version] = [current, next];
    bars.replaceChildren(...spans.map((span) => bar(span, length)));
    if (element.open) details.reload();
  }
  return { element, show };
}

/** @param {Span} span */
function row({ operation, host, seconds, outcome }) {
  return [operation, host, outcome !== "running" && duration(seconds), badge(outcomeVerdict(outcome))];
}

/** @param {Span} span @param {number} length */
function bar({ operation, outcome, offset, seconds }, length) {
  const title = `${operation}: ${outcome} after ${duration(seconds)}`;
  const element = h("span", { class: `span ${outcomeVerdict(outcome).tone}`, title }, h("span", {}, operation));
  element.style.left = `${(100 * offset) / length}%`;
  element.style.width = `${(100 * seconds) / length}%`;
  return element;
}
