// Shows the view that the address names.

import { addressOf, currentParts } from "./addresses.js";
import { fill, h } from "./dom.js";
import { discardDrafts } from "./drafts.js";
import { errorNotice } from "./parts/problems.js";
import { may, resume, session, signIn, signOut } from "./session.js";
import { auditView } from "./views/audit.js";
import { newDeploymentView } from "./views/change.js";
import { deploymentView } from "./views/deployment.js";
import { deploymentsView } from "./views/deployments.js";
import { signInView } from "./views/signin.js";
import { few, moment } from "./words.js";

const account = h("div", { class: "account" });
const main = h("main", { tabindex: -1 });
let visit = new AbortController();

/** @param {AbortSignal} signal @returns {Promise<HTMLElement>} */
async function chooseView(signal) {
  if (currentParts()[0] === "link") await useLink();
  const [section, name, ...below] = currentParts();
  if (!session.user) return signInView(show);
  if (section === "deployments" && name) return deploymentView(name, below, signal);
  if (section === "new" && may("admin")) return newDeploymentView();
  if (section === "audit" && may("admin")) return auditView();
  return deploymentsView(signal);
}

/** Signs in with the link's code, which then stays neither in the address nor in the history. */
async function useLink() {
  const link = currentParts()[1];
  history.replaceState(null, "", addressOf("local"));
  if (!session.user) await signIn({ link });
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const wasOnTab = document.activeElement?.closest(".tabs");
  main.setAttribute("aria-busy", "true");
  const view = await chooseView(signal).catch(errorNotice);
  if (signal.aborted) return;
  showAccount();
  main.replaceChildren(view);
  scrollTo(0, 0);
  main.removeAttribute("aria-busy");
  document.title = [view.querySelector("h1")?.textContent, "opera"].filter(Boolean).join(" · ");
  const first = view.querySelector(wasOnTab ? "[aria-current=page]" : "[autofocus]");
  (first instanceof HTMLElement ? first : main).focus({ preventScroll: true });
}

function showAccount() {
  const { user, byLink } = session;
  const leave = () =>
    signOut()
      .then(discardDrafts)
      .then(show, (error) => main.prepend(errorNotice(error)));
  fill(
    account,
    user && h("span", {}, byLink || user.name === user.role ? user.name : `${user.name} · ${user.role}`),
    user?.deployments && h("span", {}, `· for ${few(user.deployments)}`),
    user?.expires && h("span", {}, `· until ${moment(user.expires)}`),
    user && !byLink && h("button", { class: "quiet", click: leave }, "Sign out"),
  );
}

const brand = h("a", { class: "brand", href: "#/" }, h("img", { src: "static/icon.svg", alt: "" }), "opera");
document.body.append(h("header", { class: "bar" }, brand, account), main);
addEventListener("hashchange", show);
addEventListener("signedout", (event) => {
  session.ended ||= /** @type {CustomEvent<string>} */ (event).detail;
  if (!session.user) return;
  session.user = undefined;
  show();
});
resume().then(show, (error) => fill(main, errorNotice(error)));
