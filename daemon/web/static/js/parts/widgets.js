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

/** @param {string[]} texts */
export function optionsOf(texts) {
  return texts.map((text) => h("option", { value: text }, text));
}

/** @param {HTMLInputElement} box @param {string} label @param {string} [look] */
export function checkbox(box, label, look = "") {
  return h("label", { class: `check ${look}` }, box, label);
}

/** A choice of any number of nodes. @param {string} label @param {string[]} names @param {string} [help] */
export function nodePicker(label, names, help) {
  const boxes = [...new Set(names)].map((value) => h("input", { type: "checkbox", value }));
  const list = h(
    "div",
    { class: "picker" },
    boxes.map((box) => checkbox(box, box.value)),
  );
  const element = h("div", { class: "field", role: "group", "aria-label": label }, h("span", {}, label), list, aside(help));
  return { element, read: () => boxes.filter((box) => box.checked).map((box) => box.value) };
}

/** A field for values whose names are not known beforehand. @param {string} label @param {string} help */
export function pairFields(label, help) {
  const text = h("textarea", { rows: 3, spellcheck: "false", placeholder: "name=value, one a line" });
  function read() {
    const pairs = text.value
      .split("\n")
      .filter((line) => line.trim())
      .map((line) => line.match(/^\s*([^=]+?)\s*=(.*)$/)?.slice(1) ?? []);
    if (pairs.some((pair) => pair.length === 0)) throw new Error(`Write each line of ${label} as name=value.`);
    return Object.fromEntries(pairs);
  }
  return { element: field(label, text, help), read };
}

/**
 * A choice among groups of fields. Only the chosen group is shown and sent.
 * @param {string} label
 * @param {string} name
 * @param {Record<string, Child[]>} groups
 * @param {string} [first] The one that is chosen at first, if not the topmost.
 */
export function alternatives(label, name, groups, first) {
  const choice = h("select", { name }, optionsOf(Object.keys(groups)));
  if (first) choice.value = first;
  const shown = h("div", { class: "fields" }, groups[choice.value]);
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
