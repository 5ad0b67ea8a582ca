// The field of one input.

import { fill, h } from "../dom.js";
import { mayHoldSecret } from "../drafts.js";
import { capitalised, isMasked, spelt } from "../words.js";
import { field } from "./widgets.js";

/** In a draft, stands for the wish to have the default again. No field can hold it. */
const resetMark = "\0";

export class InputField {
  #fault = h("small", { class: "bad", role: "alert" });
  #note = h("small", { class: "note" });
  #input;
  #draft;
  #initial;
  #isSecret;
  #wantsDefault = false;

  /** @param {Api.Input} input @param {import("../drafts.js").Draft} [draft] */
  constructor(input, draft) {
    const { name, value, secret, type, description } = input;
    this.name = name;
    this.#input = input;
    this.#draft = draft;
    // Only in a map or list does the daemon know what a mask stands for.
    this.#isSecret = typeof value === "string" ? isMasked(value) : Boolean(secret) && value === null;
    this.control = this.#isSecret ? secretControl(input) : controlOf(input);
    this.#initial = this.control.value;
    const kind = h("small", {}, [type, this.#isMissing && "required"].filter(Boolean).join(" · "));
    this.element = h("div", { class: "field" }, field([name, kind], this.control, description), this.#note, this.#fault);
    this.element.addEventListener("paste", (event) => this.#makeRoom(event));
    this.element.addEventListener("input", () => this.#edited(false));
    this.demand(true);
    this.#restore();
  }

  /** Whether it goes back to its default or, without one, is unset. An empty text is a value only where that cannot be meant. */
  get isReset() {
    const { type, choices, required, default: usual } = this.#input;
    const takesEmpty = (type ?? "string") === "string" && !choices && (required || usual != null);
    return this.#wantsDefault || (this.#isEdited && !takesEmpty && this.control.value.trim() === "");
  }

  get isSet() {
    return this.#isEdited && !this.isReset;
  }

  /** What is sent. The daemon fills in only whole masks, so a text with one in it that was left alone becomes one. */
  get text() {
    const { value } = this.#input;
    const texts = typeof value === "object" ? (this.#initial.match(/"(?:[^"\\]|\\.)*"/g) ?? []) : [];
    return texts.filter(isMasked).reduce((sent, text) => sent.replaceAll(text, '"(sensitive)"'), this.control.value);
  }

  get #isEdited() {
    return this.control.value !== this.#initial;
  }

  get #isMissing() {
    return Boolean(this.#input.required) && this.#input.value === null;
  }

  /** @param {boolean} isOnlySource Whether nothing else could give a missing value. */
  demand(isOnlySource) {
    this.control.required = this.#isMissing && isOnlySource;
  }

  /** Shows the problems that are about this input, and returns them. @param {Api.Problem[]} problems */
  blame(problems) {
    const subject = `input ${JSON.stringify(this.name)}`;
    const own = problems.filter(({ summary }) => summary.includes(subject));
    this.#fault.textContent = own.map(({ summary }) => `${capitalised(summary)}.`).join(" ");
    this.control.ariaInvalid = own.length > 0 ? "true" : null;
    return own;
  }

  #restore() {
    const typed = this.#draft?.get(this.name);
    if (typed === null) {
      fill(this.#note, h("strong", { class: "busy" }, "Type this again: what may be secret is not kept over a reload."));
      return;
    }
    if (typed !== undefined) this.#put(typed === resetMark ? "" : typed);
    if (this.control instanceof HTMLSelectElement && this.control.selectedIndex < 0) this.#put(this.#initial); // That choice has gone.
    this.#edited(typed === resetMark);
  }

  /** @param {boolean} wantsDefault */
  #edited(wantsDefault) {
    this.#wantsDefault = wantsDefault;
    const text = this.control.value;
    if (this.isReset) this.#draft?.set(this.name, resetMark, false);
    else this.#draft?.set(this.name, this.isSet ? text : undefined, this.#isSecret || this.#input.secret || mayHoldSecret(text));
    fill(this.#note, this.#outlook());
  }

  /** Says what becomes of the input, with the way to change that. */
  #outlook() {
    const { given, required, value, references, default: usual } = this.#input;
    /** @param {string} label @param {string} text @param {boolean} wantsDefault */
    const offer = (label, text, wantsDefault) => {
      const click = () => {
        this.#put(text);
        this.#edited(wantsDefault);
        this.control.focus();
      };
      return h("button", { type: "button", class: "link", click }, label);
    };
    const undo = offer("Undo", this.#initial, false);
    if (this.isReset) return [usual == null ? "It will be unset. " : `It will have its default, ${spelt(usual)}. `, undo];
    const origin = references && `It is resolved for each run, from ${references.join(", ")}. `;
    if (this.isSet && origin)
      return [h("strong", { class: "busy" }, `This takes the place of ${references.join(", ")} for good. `), undo];
    if (this.isSet) return value === null ? [] : ["Changed. ", undo];
    return [
      origin,
      !origin && !this.#isSecret && isMasked(value) && "Each (sensitive) that you leave keeps its secret. ",
      given && (usual != null || !required) && offer(usual == null ? "Unset it" : "Use the default", "", true),
    ];
  }

  /** @param {string} text */
  #put(text) {
    const line = this.control;
    if (line instanceof HTMLInputElement && text.includes("\n")) {
      this.control = severalLines(this.name, text, { required: line.required, class: this.#isSecret && "secret" });
      line.replaceWith(this.control);
    }
    this.control.value = text;
  }

  /** Turns a field of one line into one of several, where a browser would join pasted lines. @param {ClipboardEvent} event */
  #makeRoom(event) {
    const line = this.control;
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!(line instanceof HTMLInputElement) || !pasted.trim().includes("\n")) return;
    event.preventDefault();
    this.#put(line.value.slice(0, line.selectionStart ?? 0) + pasted + line.value.slice(line.selectionEnd ?? 0));
    this.#edited(false);
    this.control.focus();
  }
}

/** @param {Api.Input} input */
function secretControl({ name, value }) {
  const placeholder = value === null ? "" : "Hidden. Leave empty to keep it.";
  return h("input", { "data-input": name, type: "password", autocomplete: "new-password", placeholder });
}

/** @param {Api.Input} input */
function controlOf({ name, kind, value, choices }) {
  const text = value === null ? "" : spelt(value);
  if (kind === "list" || kind === "map") return severalLines(name, text, { placeholder: "YAML or JSON" });
  const offered = kind === "boolean" ? [true, false] : choices;
  if (offered) {
    const options = [...new Set(["", ...offered.map(spelt), text])];
    return h(
      "select",
      { "data-input": name },
      options.map((option) => h("option", { value: option, selected: option === text }, option)),
    );
  }
  return text.includes("\n") ? severalLines(name, text) : h("input", { "data-input": name, spellcheck: "false", value: text });
}

/** @param {string} name @param {string} text @param {import("../dom.js").Attributes} [attributes] */
function severalLines(name, text, attributes) {
  const rows = Math.min(Math.max(4, text.split("\n").length), 12);
  return h("textarea", { "data-input": name, spellcheck: "false", rows, ...attributes }, text);
}
