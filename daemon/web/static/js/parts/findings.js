// Shows what a check of drift or health has found.

import { addressOf } from "../addresses.js";
import { h } from "../dom.js";
import { badge, table } from "./widgets.js";

/** @type {Record<Api.NodeDrift["verdict"], {tone: import("../words.js").Tone, health: string, rank: number}>} */
const verdicts = {
  drifted: { tone: "bad", health: "unhealthy", rank: 0 },
  "cannot tell": { tone: "idle", health: "no check", rank: 1 },
  unchanged: { tone: "good", health: "healthy", rank: 2 },
};

/** @param {string} deployment @param {Api.Report} report */
export function findings(deployment, { drift = [], health }) {
  const rows = drift
    .toSorted((a, b) => verdicts[a.verdict].rank - verdicts[b.verdict].rank)
    .map(({ node, name, verdict, reasons = [] }) => [
      h("a", { class: "name", href: addressOf(deployment, "nodes", node) }, name),
      badge({ text: health ? verdicts[verdict].health : verdict, tone: verdicts[verdict].tone }),
      reasons.map((reason) => h("p", { class: "lines" }, reason)),
    ]);
  return rows.length > 0 && table(["Node", "Found", "Why"], rows);
}
