// Asks for a token.

import { h } from "../dom.js";
import { field, form } from "../parts/widgets.js";
import { session, signIn } from "../session.js";

/** @param {() => void} done */
export function signInView(done) {
  const reason = session.ended && h("p", { class: "notice busy", role: "status" }, `You were signed out: ${session.ended}.`);
  const card = (/** @type {HTMLElement[]} */ ...parts) =>
    h("section", { class: "card stack signin" }, h("h1", {}, "Sign in"), reason, parts);
  if (session.byLink) {
    return card(
      h(
        "p",
        {},
        "Open the link that ",
        h("code", {}, "opera ui"),
        " printed. If that has been used, start it again for a new one.",
      ),
    );
  }
  const token = h("input", {
    name: "token",
    type: "password",
    autocomplete: "current-password",
    required: true,
    autofocus: true,
  });
  const help = [
    "The first token is in the file ",
    h("code", {}, "admin-token"),
    " in the daemon's data folder. An admin makes more with ",
    h("code", {}, "opera token create"),
    ".",
  ];
  return card(
    form(({ token }) => signIn({ token }).then(done), field("Token", token), h("button", { class: "primary" }, "Sign in")),
    h("p", { class: "muted" }, help),
  );
}
