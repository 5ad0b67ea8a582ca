// Builds elements. A string always becomes text, never markup.

/** @typedef {Node | string | false | null | undefined} Child What is not a node or a string is left out. */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An HTML element. An attribute that is a function listens to the event of its name.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return equip(document.createElement(tag), attributes, children);
}

/**
 * An SVG element.
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return equip(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} Kind
 * @param {Kind} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function equip(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * Replaces an element's content. The keyboard's focus moves to what takes its holder's place.
 * @param {HTMLElement} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const controls = () => [...element.querySelectorAll("a, button, summary, [tabindex]")].filter((c) => c instanceof HTMLElement);
  const holder = document.activeElement;
  const place = holder instanceof HTMLElement ? controls().indexOf(holder) : -1;
  element.replaceChildren();
  equip(element, {}, children);
  if (place < 0) return;
  const heirs = controls();
  const heir = heirs[place]?.tagName === holder?.tagName ? heirs[place] : element.closest("main");
  heir?.focus({ preventScroll: true });
}

/** Puts one section in place of another, and the focus on its heading. @param {HTMLElement} old @param {HTMLElement} replacement */
export function swap(old, replacement) {
  old.replaceWith(replacement);
  replacement.querySelector("h2")?.focus();
}

/**
 * Returns a function that fills an element from data, unless the data is as it was. So
 * a view that is told of every change keeps its selected text and scroll position.
 * @template Data
 * @param {HTMLElement} element
 * @param {(data: Data) => Child | Child[]} render
 * @returns {(data: Data) => void}
 */
export function bind(element, render) {
  let shown = "";
  return (data) => {
    const version = JSON.stringify([data]);
    if (version !== shown) fill(element, render(data));
    shown = version;
  };
}
