// Shows one node: what it needs, what was wanted and got, and its logs.

import { addressOf } from "../addresses.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { loaded } from "../parts/loaded.js";
import { logList } from "../parts/logs.js";
import { runList } from "../parts/plan.js";
import { actions, badge, table, valueText } from "../parts/widgets.js";
import { may } from "../session.js";
import { nodeTitle, nodeVerdict, spelt } from "../words.js";

/** @typedef {import("../live.js").Live} Live */
/** @typedef {(id?: string) => void} Choose */

/** @param {Live} live @param {string} id @param {Choose} choose */
export function nodePanel(live, id, choose) {
  const query = new URLSearchParams({ node: id });
  /** @returns {Promise<{node: Api.Node, logs?: Api.Log[], isIdle: boolean}>} */
  async function load() {
    const [method, route] = live.isPreview ? ["POST", "preview"] : ["GET", "diagram"];
    const [node] = (await call(method, `${live.path}/${route}?${query}`)).service.nodes;
    return { node, isIdle: !live.isBusy, logs: node.state && (await call("GET", `${live.path}/logs?${query}`)) };
  }
  const { element, reload } = loaded(load, ({ node, logs, isIdle }) => {
    const logSection = logs && section("Logs, newest first", logList(logs.toReversed()));
    const values = section("Values", [valueTable(node.values, Boolean(logs))]);
    return [
      h(
        "header",
        {},
        h("div", { class: "title" }, h("h2", {}, nodeTitle(node)), badge(nodeVerdict(node))),
        h("p", { class: "muted" }, nodeTitle(node) !== node.name && `${node.name} · `, node.type),
      ),
      facts(live, node, choose),
      may("operator") && isIdle && offers(live.deployment.name, node),
      ...(node.trouble ? [logSection, values] : [values, logSection]),
    ];
  });
  const back = h("button", { class: "quiet", click: () => choose() }, "← All nodes");
  return { element: h("div", { class: "stack details" }, back, element), reload, focus: () => back.focus() };
}

/** @param {string} deployment @param {Api.Node} node */
function offers(deployment, { id, state }) {
  /** @param {string} label @param {string} part */
  const link = (label, part) => h("a", { href: addressOf(deployment, part, id) }, label);
  if (!state) return actions(link("Import it, if it is already there", "import"));
  return actions(
    link("Run its steps again", "rerun"),
    link("Replace it", "replace"),
    link("Correct its attributes", "import"),
    link("Forget it", "forget"),
  );
}

/** @param {string} title @param {HTMLElement[]} children */
function section(title, children) {
  return h("section", { class: "stack close" }, h("h3", {}, title), children);
}

/** @param {Live} live @param {Api.Node} node @param {Choose} choose */
function facts(live, { host, requirements = [], deploy, kept = [], protected: isProtected }, choose) {
  const names = new Map(live.drawn?.service.nodes.map((node) => [node.id, nodeTitle(node)]));
  const needs = requirements.flatMap(({ name, target, hosts }) => [
    h("dt", {}, hosts ? "Runs on" : "Needs"),
    h(
      "dd",
      {},
      h("button", { class: "link", click: () => choose(target) }, names.get(target) ?? target),
      !hosts && ![names.get(target), "dependency"].includes(name) && ` as its ${name}`,
    ),
  ]);
  return h(
    "dl",
    {},
    h("dt", {}, "Host"),
    h("dd", {}, host),
    needs,
    h("dt", {}, "Steps"),
    h("dd", {}, runList(deploy)),
    isProtected && [h("dt", {}, "Protected"), h("dd", {}, "A policy forbids deleting it.")],
    kept.flatMap((difference) => [h("dt", {}, "Kept despite"), h("dd", {}, difference)]),
  );
}

/** @param {Api.Value[] | undefined} values @param {boolean} isDeployed */
function valueTable(values, isDeployed) {
  const set = (values ?? []).filter(({ wanted, got }) => wanted !== null || got !== null);
  if (set.length === 0) return h("p", { class: "muted" }, "This node has no values.");
  const rows = set.map(({ name, wanted, got }) => {
    const differs = wanted !== null && spelt(wanted) !== spelt(got);
    return [name, valueText(wanted), ...(isDeployed ? [differs ? h("mark", {}, valueText(got)) : valueText(got)] : [])];
  });
  return table(isDeployed ? ["Name", "Wanted", "Got"] : ["Name", "Wanted"], rows);
}
