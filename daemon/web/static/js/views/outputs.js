// Shows a deployment's outputs. Secrets stay off the screen until they are asked for.

import { call } from "../api.js";
import { h } from "../dom.js";
import { loaded } from "../parts/loaded.js";
import { actions, aside, empty, table, valueText } from "../parts/widgets.js";
import { may } from "../session.js";
import { isMasked } from "../words.js";

/** @param {import("../live.js").Live} live */
export function outputsView(live) {
  let masked = true;
  /** @returns {Promise<Api.Output[]>} */
  const load = async () => (live.isDeployed ? call("GET", `${live.path}/outputs?masked=${masked}`) : []);
  const { element, reload } = loaded(load, render);

  function toggle() {
    masked = !masked;
    reload();
  }

  /** @param {Api.Output[]} outputs */
  function render(outputs) {
    if (outputs.length === 0) {
      return empty("No outputs", "Outputs are the results that a deployed service reports, such as its address.");
    }
    const hasSecrets = !masked || outputs.some(({ value }) => isMasked(value));
    return [
      h("div", { class: "card" }, outputTable(outputs)),
      may("operator") && hasSecrets && actions(h("button", { click: toggle }, masked ? "Show secrets" : "Hide secrets")),
    ];
  }

  live.watch(reload);
  return element;
}

/** @param {Api.Output[]} outputs */
export function outputTable(outputs) {
  const rows = outputs.map((output) => [[h("strong", {}, output.name), aside(output.description)], shownValue(output)]);
  return table(["Output", "Value"], rows);
}

/** @param {Api.Output} output */
function shownValue({ value, error }) {
  if (error) return h("span", { class: "muted" }, error);
  const isLink = typeof value === "string" && /^https?:\/\/\S+$/.test(value) && !isMasked(value);
  return isLink ? h("pre", {}, h("a", { href: value, target: "_blank", rel: "noreferrer" }, value)) : valueText(value);
}
