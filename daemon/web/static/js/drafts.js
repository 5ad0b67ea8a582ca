// Keeps what the user has typed and not yet applied, for as long as the tab is open.

import { session } from "./session.js";

/** What may be secret is not stored, so a reload loses it. @type {Map<string, Map<string, string>>} */
const secrets = new Map();

export class Draft {
  #key;

  /** @param {string[]} subject What the form is about. */
  constructor(...subject) {
    this.#key = JSON.stringify([session.user?.name, ...subject]);
  }

  /** Returns a field's text, or null if a reload has lost it. @param {string} name @returns {string | null | undefined} */
  get(name) {
    return secrets.get(this.#key)?.get(name) ?? this.#read().get(name);
  }

  /** @param {string} name @param {string | undefined} text Undefined drops it. @param {boolean} isSecret */
  set(name, text, isSecret) {
    const [stored, hidden] = [this.#read(), secrets.get(this.#key) ?? new Map()];
    stored.delete(name);
    hidden.delete(name);
    if (text !== undefined) stored.set(name, isSecret ? null : text);
    if (text !== undefined && isSecret) hidden.set(name, text);
    secrets.set(this.#key, hidden);
    sessionStorage.setItem(this.#key, JSON.stringify([...stored]));
  }

  /** Fills in the named fields below an element, and keeps what is typed there. @param {HTMLElement} element */
  follow(element) {
    const restore = () => {
      for (const control of element.querySelectorAll("input[name], select[name]")) {
        if (!(control instanceof HTMLInputElement || control instanceof HTMLSelectElement)) continue;
        const text = this.get(control.name);
        if (typeof text !== "string" || text === control.value) continue;
        control.value = text;
        control.dispatchEvent(new Event("change"));
      }
    };
    restore();
    restore(); // A choice has brought its own fields by now.
    element.addEventListener("input", ({ target }) => {
      const { name, value } = /** @type {HTMLInputElement} */ (target);
      if (name) this.set(name, value, mayHoldSecret(value));
    });
  }

  discard() {
    secrets.delete(this.#key);
    sessionStorage.removeItem(this.#key);
  }

  /** @returns {Map<string, string | null>} */
  #read() {
    return new Map(JSON.parse(sessionStorage.getItem(this.#key) ?? "[]"));
  }
}

/** Reports whether a text has a URL with a login or query, a key, or a value under a name such as "password". @param {string} text */
export function mayHoldSecret(text) {
  return /:\/\/\S*[@?]|-----BEGIN|(pass|secret|token|key|credential)[\w-]*["']?\s*[:=]/i.test(
    text.replace(/[\w-]*"?: "\(sensitive\)"/g, ""),
  );
}

export function discardDrafts() {
  secrets.clear();
  sessionStorage.clear();
}
