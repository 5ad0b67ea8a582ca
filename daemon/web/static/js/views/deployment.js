// The frame around all views of one deployment.

import { addressOf } from "../addresses.js";
import { call, deploymentPath } from "../api.js";
import { bind, fill, h } from "../dom.js";
import { Live } from "../live.js";
import { news } from "../parts/news.js";
import { errorNotice } from "../parts/problems.js";
import { cancel } from "../parts/steps.js";
import { actionButton, actions, badge, empty, linkButton } from "../parts/widgets.js";
import { may, session } from "../session.js";
import { topologyView } from "../topology/view.js";
import { deploymentVerdict, sourceName } from "../words.js";
import { approvalsView, approvalView } from "./approvals.js";
import { healthView } from "./health.js";
import { historyView } from "./history.js";
import { outputsView } from "./outputs.js";
import { requestViews, roles } from "./requests.js";
import { runView } from "./run.js";
import { scaleView } from "./scale.js";
import { schedulesView } from "./schedules.js";
import { workflowsView } from "./workflows.js";

/** @type {Record<string, {title: string, view: (live: Live, signal: AbortSignal, item?: string) => HTMLElement}>} */
const tabs = {
  nodes: { title: "Nodes", view: topologyView },
  outputs: { title: "Outputs", view: outputsView },
  health: { title: "Health and drift", view: healthView },
  scale: { title: "Scale", view: scaleView },
  workflows: { title: "Workflows", view: workflowsView },
  history: { title: "History", view: (live, signal, run) => (run ? runView(live, signal, run) : historyView(live)) },
  schedules: { title: "Schedules", view: schedulesView },
  approvals: { title: "Approvals", view: (live, _, id) => (id ? approvalView(live, id) : approvalsView(live)) },
};

/** @param {string} name @param {string[]} below The rest of the address. @param {AbortSignal} signal */
export async function deploymentView(name, [part, item = ""], signal) {
  const live = new Live(await call("GET", deploymentPath(name)), signal);
  await live.start();
  const isRequest = Object.hasOwn(requestViews, part) && may(roles[part] ?? "operator");
  const element = isRequest ? await requestView(live, part, item) : tabView(live, signal, part, item);
  live.watch(() => {
    if (live.isRemoved) fill(element, empty(`${name} has been removed`, h("a", { href: "#/" }, "See the other deployments")));
  });
  return element;
}

/** @param {Live} live @param {string} part @param {string} item */
async function requestView(live, part, item) {
  const place = { name: live.deployment.name };
  const content = await requestViews[part](live, item).catch((error) =>
    h("div", { class: "stack" }, errorNotice(error, place), actions(cancel(place.name))),
  );
  return h("div", { class: "stack narrow" }, heading(live, false), content);
}

/** @param {Live} live @param {AbortSignal} signal @param {string} part @param {string} item */
function tabView(live, signal, part, item) {
  const tab = Object.hasOwn(tabs, part) ? part : "nodes";
  const hasOthers = !session.byLink || live.deployment.require_approval;
  const links = Object.entries(tabs)
    .filter(([other]) => other !== "approvals" || hasOthers)
    .map(([other, { title }]) =>
      h("a", { href: addressOf(live.deployment.name, other), "aria-current": other === tab && "page" }, title),
    );
  const nav = h("nav", { class: "tabs", "aria-label": "Parts of the deployment" }, links);
  const content = tabs[tab].view(live, signal, tab === part ? item : undefined);
  return h("div", { class: "stack grow" }, heading(live, true), nav, news(live, tab === "nodes"), content);
}

/** @param {Live} live @param {boolean} withActions */
function heading(live, withActions) {
  const { name } = live.deployment;
  const [status, buttons, origin] = [h("span"), h("div"), h("p", { class: "muted" })];
  const showStatus = bind(status, badge);
  const showButtons = bind(
    buttons,
    (/** @type {boolean[]} */ [isOffered, isDeployed]) => isOffered && offers(live.deployment, isDeployed),
  );
  live.watch(() => {
    showStatus(deploymentVerdict({ ...live.deployment, running: live.run?.id ?? live.deployment.running }));
    showButtons([withActions && may("planner") && !live.isBusy, live.isDeployed]);
    const source = live.deployment.last_applied?.source ?? live.drawn?.service.source ?? sourceName(live.deployment.source);
    origin.textContent = source === "." ? "this folder" : source;
  });
  const title = h("div", { class: "title" }, h("a", { href: "#/" }, "Deployments"), h("h1", {}, name), status, origin);
  return h("header", { class: "heading" }, title, buttons);
}

/** @param {Api.Deployment} deployment @param {boolean} isDeployed */
function offers({ name, source }, isDeployed) {
  if (!may("operator")) return actions(linkButton("Plan an update", addressOf(name, "plan")));
  const isManaged = may("admin") && name !== "local";
  async function remove() {
    if (!confirm(`Remove ${name}, with its history and schedules?`)) return;
    await call("DELETE", deploymentPath(name));
    location.hash = "#/";
  }
  return actions(
    isDeployed ? linkButton("Undeploy", addressOf(name, "undeploy")) : isManaged && actionButton("Remove", remove),
    source?.git && linkButton("Plan a branch", addressOf(name, "plan")),
    isManaged && linkButton("New version", addressOf(name, "source")),
    linkButton(isDeployed ? "Update" : "Deploy", addressOf(name, "update"), "primary"),
  );
}
