// Lists the deployments.

import { addressOf } from "../addresses.js";
import { list } from "../api.js";
import { bind, fill, h } from "../dom.js";
import { errorNotice } from "../parts/problems.js";
import { failedAttempt } from "../parts/standing.js";
import { actions, aside, badge, empty, linkButton, table } from "../parts/widgets.js";
import { may } from "../session.js";
import { poll } from "../timing.js";
import { deploymentVerdict, gist, moment, sourceName } from "../words.js";

/** @param {AbortSignal} signal */
export function deploymentsView(signal) {
  /** @type {Api.Deployment[]} */
  let all = [];
  const [trouble, content] = [h("div"), h("div")];
  const search = h("input", {
    type: "search",
    placeholder: "Find by name or status",
    "aria-label": "Find deployments",
    input: filter,
  });
  const show = bind(content, (/** @type {Api.Deployment[]} */ shown) => {
    if (shown.length > 0) return h("div", { class: "card" }, table(["Name", "Status", "Last run"], shown.map(row)));
    if (search.value) return empty("No deployment matches");
    return empty("No deployments yet", may("admin") ? "Add a service with “New deployment”." : "An admin can add one.");
  });

  function filter() {
    const query = search.value.trim().toLowerCase();
    show(all.filter((deployment) => `${deployment.name} ${deploymentVerdict(deployment).text}`.includes(query)));
  }

  poll(async () => {
    try {
      all = await list("deployments");
      fill(trouble);
      filter();
    } catch (error) {
      fill(trouble, errorNotice(error));
    }
  }, signal);
  const tools = actions(
    search,
    may("admin") && linkButton("Audit trail", "#/audit"),
    may("admin") && linkButton("New deployment", "#/new", "primary"),
  );
  return h("div", { class: "stack" }, h("header", { class: "heading" }, h("h1", {}, "Deployments"), tools), trouble, content);
}

/** @param {Api.Deployment} deployment */
function row(deployment) {
  const { name, source, error, last_run: run, last_applied, approvals, pending_change } = deployment;
  const tried = failedAttempt(deployment);
  return [
    [h("a", { class: "name", href: addressOf(name) }, name), aside(last_applied?.source ?? sourceName(source))],
    [
      badge(deploymentVerdict(deployment)),
      approvals && h("small", {}, h("a", { href: addressOf(name, "approvals") }, `${approvals.length} to approve`)),
      pending_change && aside("a change is pending"),
    ],
    error ?? [
      run && gist(run),
      run && aside(`${moment(run.started)} by ${run.by}`),
      tried && h("small", { class: "bad" }, `Not applied, ${moment(tried.time)}: ${tried.error}`),
    ],
  ];
}
