// Sets how many instances a node has.

import { call } from "../api.js";
import { h } from "../dom.js";
import { loaded } from "../parts/loaded.js";
import { planReview } from "../parts/review.js";
import { advance, card } from "../parts/steps.js";
import { actions, empty, field, form, nodePicker } from "../parts/widgets.js";
import { may } from "../session.js";
import { count, few } from "../words.js";

/** @param {import("../live.js").Live} live */
export function scaleView(live) {
  if (!live.isDeployed) return empty("Nothing is deployed");
  async function load() {
    /** @type {Api.Actions} */
    const { scalable = [] } = await call("GET", `${live.path}/actions`);
    const nodes = live.drawn?.service.nodes ?? [];
    return scalable.map((one) => ({
      ...one,
      instances: nodes.filter(({ template }) => template === one.template).map(({ name }) => name),
    }));
  }
  const { element, reload } = loaded(load, (all) => {
    if (all.length > 0) return all.map((one) => scaleCard(live.deployment.name, one));
    return empty(
      "No node can be scaled",
      "Give one a count (TOSCA 2.0), or max_instances in its scalable capability. One that has keys is scaled by an update of those.",
    );
  });
  live.watch(() => live.isBusy || reload());
  return element;
}

/** @param {string} name The deployment's. @param {Api.Scalable & {instances: string[]}} scalable */
function scaleCard(name, { template, min, max, instances }) {
  const number = h("input", {
    name: "count",
    type: "number",
    required: true,
    min,
    max: max >= 0 && max,
    value: instances.length,
  });
  const going = nodePicker("Instances to remove", instances, "With none ticked, the last ones go first.");
  going.element.addEventListener("change", () => {
    number.valueAsNumber = instances.length - going.read().length;
  });
  const next = () =>
    advance(step, (back) =>
      planReview(
        { name, label: `Scale ${template}`, back },
        { command: "scale", node: template, count: number.valueAsNumber, remove: going.read() },
      ),
    );
  const step = card(
    template,
    h("p", { class: "muted" }, `It has ${count(instances.length, "instance")}`, instances.length > 0 && `: ${few(instances)}`),
    may("operator") &&
      form(
        next,
        h(
          "div",
          { class: "fields columns" },
          field("Number of instances", number, max < 0 ? `${min} or more.` : `From ${min} to ${max}.`),
          instances.length > Math.max(min, 1) && going.element,
        ),
        actions(h("button", { class: "primary" }, "Show the plan")),
      ),
  );
  return step;
}
