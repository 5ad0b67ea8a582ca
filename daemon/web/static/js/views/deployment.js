// The frame around all views of one deployment.

import { addressOf } from "../addresses.js";
import { call, deploymentPath } from "../api.js";
import { bind, h } from "../dom.js";
import { Live } from "../live.js";
import { news } from "../parts/news.js";
import { errorNotice } from "../parts/problems.js";
import { actionButton, actions, badge, linkButton } from "../parts/widgets.js";
import { may } from "../session.js";
import { topologyView } from "../topology/view.js";
import { capitalised, deploymentVerdict, sourceName } from "../words.js";
import { changeViews } from "./change.js";
import { historyView } from "./history.js";
import { outputsView } from "./outputs.js";
import { runView } from "./run.js";
import { schedulesView } from "./schedules.js";

/** @type {Record<string, (live: Live, signal: AbortSignal, item?: string) => HTMLElement>} */
const tabs = {
  nodes: topologyView,
  outputs: outputsView,
  history: (live, signal, run) => (run ? runView(live, signal, run) : historyView(live)),
  schedules: schedulesView,
};

/** @param {string} name @param {string[]} below The rest of the address. @param {AbortSignal} signal */
export async function deploymentView(name, [part, item], signal) {
  const live = new Live(await call("GET", deploymentPath(name)), signal);
  await live.start();
  const change = changeViews.find((view) => view.part === part);
  if (change && may(change.role)) {
    return h("div", { class: "stack narrow" }, heading(live, false), await change.view(live).catch(errorNotice));
  }
  const tab = Object.hasOwn(tabs, part) ? part : "nodes";
  const links = Object.keys(tabs).map((other) =>
    h("a", { href: addressOf(name, other), "aria-current": other === tab && "page" }, capitalised(other)),
  );
  const nav = h("nav", { class: "tabs", "aria-label": "Parts of the deployment" }, links);
  return h("div", { class: "stack grow" }, heading(live, true), nav, news(live, tab === "nodes"), tabs[tab](live, signal, item));
}

/** @param {Live} live @param {boolean} withActions */
function heading(live, withActions) {
  const { name } = live.deployment;
  const [status, buttons, origin] = [h("span"), h("div"), h("p", { class: "muted" })];
  const showStatus = bind(status, badge);
  const showButtons = bind(buttons, (/** @type {boolean[]} */ [isOffered, isDeployed]) => isOffered && offers(name, isDeployed));
  live.watch(() => {
    showStatus(deploymentVerdict({ ...live.deployment, running: live.run?.id ?? live.deployment.running }));
    showButtons([withActions && may("operator") && !live.isBusy, live.isDeployed]);
    const source = live.drawn?.service.source ?? sourceName(live.deployment.source);
    origin.textContent = source === "." ? "this folder" : source;
  });
  const title = h("div", { class: "title" }, h("a", { href: "#/" }, "Deployments"), h("h1", {}, name), status, origin);
  return h("header", { class: "heading" }, title, buttons);
}

/** @param {string} name @param {boolean} isDeployed */
function offers(name, isDeployed) {
  const isManaged = may("admin") && name !== "local";
  async function remove() {
    if (!confirm(`Remove ${name}, with its history and schedules?`)) return;
    await call("DELETE", deploymentPath(name));
    location.hash = "#/";
  }
  return actions(
    isDeployed ? linkButton("Undeploy", addressOf(name, "undeploy")) : isManaged && actionButton("Remove", remove),
    isManaged && linkButton("New version", addressOf(name, "source")),
    linkButton(isDeployed ? "Update" : "Deploy", addressOf(name, "update"), "primary"),
  );
}
