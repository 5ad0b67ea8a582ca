// Shows what an update would do, also from another branch, with no way to start it.

import { call } from "../api.js";
import { h } from "../dom.js";
import { planParts } from "../parts/plan.js";
import { advance, cancel, card } from "../parts/steps.js";
import { actions, field, form } from "../parts/widgets.js";

/** @param {import("../live.js").Live} live */
export async function plannerView({ deployment: { name, source }, path, isDeployed }) {
  /** @param {Record<string, string>} values */
  async function next({ ref }) {
    const plan = await call("POST", `${path}/plan`, {
      command: isDeployed ? "update" : "deploy",
      source: ref ? { ref } : undefined,
    });
    await advance(step, (back) =>
      h("section", { class: "card stack plan" }, planParts(plan, "This is what would happen"), actions(back)),
    );
  }
  const ref = h("input", { name: "ref", autofocus: true, placeholder: source?.ref ?? "The default branch" });
  const step = card(
    "Plan an update",
    h("p", { class: "muted" }, "This changes nothing."),
    form(
      next,
      source?.git && field("Branch, tag or commit", ref, `Of ${source.git}.`),
      actions(h("button", { class: "primary" }, "Show the plan"), cancel(name)),
    ),
  );
  return step;
}
