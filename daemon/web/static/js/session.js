// Knows who is signed in, and what they may do.

import { call, isKind, keepKey, Refusal, request } from "./api.js";

/** @type {Api.Role[]} */
const ranks = ["viewer", "planner", "operator", "admin"];

/** `byLink` says that `opera ui` serves the page, and `ended` why the last session did.
 * @type {{user?: Api.Token, byLink: boolean, ended?: string}} */
export const session = { byLink: false };

/** Finds out how to sign in, and who already is. */
export async function resume() {
  session.byLink = (await (await request("session")).json()).by_link;
  session.user = await call("GET", "whoami").catch((error) => {
    if (!isKind(error, "unauthorized")) throw error;
  });
}

/** @param {{token: string} | {link: string}} credentials */
export async function signIn(credentials) {
  const response = await request("session", { method: "POST", body: credentials });
  keepKey((await response.json()).key);
  session.ended = undefined;
  await resume();
  if (!session.user) {
    throw new Refusal({ kind: "refused", message: "The browser did not keep the cookie. Allow cookies, and use HTTPS." });
  }
}

export async function signOut() {
  await request("session", { method: "DELETE" });
  session.user = undefined;
  keepKey("");
}

/** Reports whether the user has a role, or a higher one. @param {Api.Role} role */
export function may(role) {
  return session.user !== undefined && ranks.indexOf(session.user.role) >= ranks.indexOf(role);
}
