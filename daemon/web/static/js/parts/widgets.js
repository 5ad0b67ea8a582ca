// The small pieces that all views are made of.

import { fill, h } from "../dom.js";
import { spelt } from "../words.js";
import { errorNotice } from "./problems.js";

/** @typedef {import("../dom.js").Child} Child */

/** @param {import("../words.js").Verdict} verdict */
export function badge({ text, tone }) {
  return h("span", { class: `badge ${tone}` }, text);
}

/** A table, whose rows become blocks in a narrow window. @param {string[]} headings @param {(Child | Child[])[][]} rows */
export function table(headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      {},
      cells.map((cell, i) => h("td", { "data-heading": headings[i] }, cell)),
    ),
  );
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/** What stands in for a list with nothing in it. @param {string} title @param {Child[]} more */
export function empty(title, ...more) {
  return h("div", { class: "card empty" }, h("h2", {}, title), h("p", {}, more));
}

/** @param {unknown} value */
export function valueText(value) {
  if (value === null || value === "") return h("span", { class: "muted" }, value === null ? "–" : "empty");
  return h("pre", {}, spelt(value));
}

/** A line of lesser text, if there is any. @param {string} [text] */
export function aside(text) {
  return text && h("small", {}, text);
}

/** @param {Child | Child[]} label @param {HTMLElement} control @param {string} [help] */
export function field(label, control, help) {
  return h("label", { class: "field" }, h("span", {}, label), control, aside(help));
}

/**
 * A choice among groups of fields. Only the chosen group is shown and sent.
 * @param {string} label
 * @param {string} name
 * @param {Record<string, Child[]>} groups
 */
export function alternatives(label, name, groups) {
  const shown = h("div", { class: "fields" }, Object.values(groups)[0]);
  const options = Object.keys(groups).map((text) => h("option", {}, text));
  const choice = h("select", { name }, options);
  choice.addEventListener("change", () => fill(shown, groups[choice.value]));
  return h("div", { class: "fields" }, field(label, choice), shown);
}

/**
 * A form that does one thing at a time, and says why that failed.
 * @param {(values: Record<string, string>) => Promise<unknown>} send Gets the named fields that are not empty.
 * @param {(Child | Child[])[]} children
 */
export function form(send, ...children) {
  const trouble = h("div");
  const element = h("form", { submit }, ...children, trouble);
  /** @param {SubmitEvent} event */
  async function submit(event) {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(trouble);
    const texts = [...new FormData(element)].map(([name, value]) => [name, String(value).trim()]);
    await send(Object.fromEntries(texts.filter(([, text]) => text))).catch((error) => {
      fill(trouble, errorNotice(error));
      trouble.scrollIntoView({ block: "nearest" });
    });
    element.ariaBusy = null;
  }
  return element;
}

/** A button that calls the daemon. @param {string} label @param {() => Promise<unknown>} act */
export function actionButton(label, act) {
  return form(act, h("button", {}, label));
}

/** A row of buttons. @param {Child[]} children */
export function actions(...children) {
  return h("div", { class: "actions" }, children);
}

/** A link that looks like a button. @param {string} label @param {string} href @param {string} [look] */
export function linkButton(label, href, look = "") {
  return h("a", { class: `button ${look}`, href }, label);
}
