// Shows how far a rollout has come, batch by batch.

import { h } from "../dom.js";
import { few } from "../words.js";
import { badge } from "./widgets.js";

/** @typedef {{template: string, number: number, names: string[], verdict: import("../words.js").Verdict}} Batch */

const mostShown = 6;

/** The batches of the run under way. @param {import("../live.js").Live} live @returns {Batch[]} */
export function batchesOf({ batched, finished, operations, drawn }) {
  if (batched.length === 0) return [];
  const templates = new Map(drawn?.service.nodes.map(({ id, template }) => [id, template]));
  const outcomes = new Map(operations.map(({ node, outcome }) => [node, outcome]));
  /** @param {string[]} nodes @returns {import("../words.js").Verdict} */
  function verdictOf(nodes) {
    if (nodes.every((node) => finished.has(node))) return { text: "done", tone: "good" };
    if (!nodes.some((node) => outcomes.has(node))) return { text: "waiting", tone: "idle" };
    const hasFailed = nodes.some((node) => !["running", "done", undefined].includes(outcomes.get(node)));
    return hasFailed ? { text: "failed", tone: "bad" } : { text: "changing", tone: "busy" };
  }
  const groups = Map.groupBy(batched, ({ node, batch }) => `${batch} ${templates.get(node)}`);
  return [...groups.values()]
    .map((changes) => ({
      template: templates.get(changes[0].node) ?? changes[0].name,
      number: changes[0].batch ?? 0,
      names: changes.map(({ name }) => name),
      verdict: verdictOf(changes.map(({ node }) => node)),
    }))
    .sort((a, b) => a.number - b.number);
}

/** Lists each template's batches around the present one. @param {Batch[]} batches */
export function batchList(batches) {
  return [...Map.groupBy(batches, ({ template }) => template)].map(([template, own]) => {
    const done = own.filter(({ verdict }) => verdict.tone === "good").length;
    const from = Math.max(0, Math.min(done - 1, own.length - mostShown));
    const items = own
      .slice(from, from + mostShown)
      .map(({ number, names, verdict }) => h("li", {}, `Batch ${number} `, badge(verdict), h("small", {}, few(names))));
    return h(
      "div",
      {},
      h("p", {}, `The rollout of ${template} is under way: ${done} of ${own.length} batches done`),
      h("ol", {}, items),
    );
  });
}
