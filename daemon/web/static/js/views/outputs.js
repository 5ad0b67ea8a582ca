// Shows a deployment's outputs.

import { call } from "../api.js";
import { h } from "../dom.js";
import { keptFresh } from "../parts/loaded.js";
import { aside, empty, table } from "../parts/widgets.js";
import { spelt } from "../words.js";

/** @param {import("../live.js").Live} live */
export function outputsView(live) {
  /** @returns {Promise<Api.Output[] | null>} */
  const load = async () => (live.isDeployed ? call("GET", `${live.path}/outputs`) : null);
  return keptFresh(live, load, (outputs) => {
    if (!outputs?.length)
      return empty("No outputs", "Outputs are the results that a deployed service reports, such as its address.");
    const rows = outputs.map((output) => [[h("strong", {}, output.name), aside(output.description)], shownValue(output)]);
    return h("div", { class: "card" }, table(["Output", "Value"], rows));
  });
}

/** @param {Api.Output} output */
function shownValue({ value, error }) {
  if (error) return h("span", { class: "muted" }, error);
  const text = spelt(value);
  const isLink = /^https?:\/\/\S+$/.test(text);
  return h("pre", {}, isLink ? h("a", { href: text, target: "_blank", rel: "noreferrer" }, text) : text);
}
