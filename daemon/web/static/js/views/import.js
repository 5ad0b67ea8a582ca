// Records a node as already there.

import { call } from "../api.js";
import { h } from "../dom.js";
import { Draft } from "../drafts.js";
import { goTo, launch } from "../launch.js";
import { inputFields } from "../parts/inputs.js";
import { cancel, card } from "../parts/steps.js";
import { actions, field, form, pairFields } from "../parts/widgets.js";

/** @param {import("../live.js").Live} live @param {string} chosen A node's ID, or nothing. */
export async function importView(live, chosen) {
  const { name } = live.deployment;
  /** @type {Api.DrawnService} */
  const { service } = await call("POST", `${live.path}/preview`);
  const node = h(
    "select",
    { name: "node", required: true },
    h("option"),
    service.nodes.map(({ id, name }) => h("option", { value: id, selected: id === chosen }, name)),
  );
  const attributes = pairFields("Attributes", "What its operations would have returned, such as port=5432.");
  const draft = new Draft("inputs", name);
  const inputs = inputFields(service.inputs ?? [], live.inputs, draft);
  async function send() {
    const run = await launch(name, {
      command: "import",
      node: node.value,
      attributes: attributes.read(),
      inputs: await inputs.read(),
    });
    draft.discard();
    goTo(name, run, "nodes", node.value);
  }
  return card(
    "Import a node",
    h(
      "p",
      {},
      "opera records it as already there, and runs nothing. This also corrects the attributes of a deployed node. An undeploy deletes what was imported.",
    ),
    form(
      () => send().catch(inputs.blame),
      field("Node", node),
      attributes.element,
      service.inputs && h("h3", {}, "The service's inputs"),
      inputs.element,
      actions(h("button", { class: "primary" }, "Import"), cancel(name)),
    ),
  );
}
