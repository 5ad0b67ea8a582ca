// Makes the fields for a service's inputs.

import { h } from "../dom.js";
import { capitalised, isMasked, spelt } from "../words.js";
import { field } from "./widgets.js";

/**
 * @param {Api.Input[]} declared What the source takes, with its defaults.
 * @param {Api.Input[]} inUse What the deployment has.
 */
export function inputFields(declared, inUse) {
  const fields = declared.map((input) => {
    const earlier = inUse.find(({ name, given }) => given && name === input.name);
    return new InputField({ ...input, value: earlier?.value ?? input.value, secret: input.secret || earlier?.secret });
  });
  const file = h("input", { type: "file", accept: ".yaml,.yml,.json" });
  file.addEventListener("change", () => {
    for (const each of fields) each.demand(!file.value);
  });
  const elements = fields.map(({ element }) => element);
  if (fields.length > 0) elements.push(field("Or a file of inputs", file, "YAML or JSON. A field that you change wins over it."));

  /** Returns only what the user changed, so that all else keeps its value or follows its default. @returns {Promise<Api.Inputs>} */
  async function read() {
    for (const each of fields) each.blame([]);
    const changed = fields.filter((each) => each.isChanged).map(({ name, control }) => [name, control.value]);
    const chosen = file.files?.[0];
    return { values: Object.fromEntries(changed), file_name: chosen?.name, file: chosen && (await base64(chosen)) };
  }

  /** Shows an error's problems at their fields, and throws it on if that does not say all. @param {Api.Error} error */
  function blame(error) {
    const errors = error.problems?.filter(({ severity }) => severity === "error") ?? [];
    const placed = fields.flatMap((each) => each.blame(errors));
    if (errors.length === 0 || placed.length < errors.length) throw error;
    fields.find(({ control }) => control.ariaInvalid)?.control.focus();
  }
  return { elements, read, blame };
}

class InputField {
  #fault = h("small", { class: "bad", role: "alert" });
  #initial;
  #isMissing;

  /** @param {Api.Input} input */
  constructor(input) {
    this.name = input.name;
    this.control = controlOf(input);
    this.#initial = this.control.value;
    this.#isMissing = Boolean(input.required) && input.value === null;
    const kind = h("small", {}, [input.type, this.#isMissing && "required"].filter(Boolean).join(" · "));
    this.element = field([input.name, kind], this.control, input.description);
    this.element.append(this.#fault);
    this.element.addEventListener("paste", (event) => this.#makeRoom(event));
    this.demand(true);
  }

  get isChanged() {
    return this.control.value !== this.#initial;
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

  /** Turns a field of one line into one of several, where a browser would join pasted lines. @param {ClipboardEvent} event */
  #makeRoom(event) {
    const line = this.control;
    const pasted = event.clipboardData?.getData("text") ?? "";
    if (!(line instanceof HTMLInputElement) || !pasted.trim().includes("\n")) return;
    event.preventDefault();
    const text = line.value.slice(0, line.selectionStart ?? 0) + pasted + line.value.slice(line.selectionEnd ?? 0);
    this.control = severalLines(this.name, text, { required: line.required, class: line.type === "password" && "secret" });
    line.replaceWith(this.control);
    this.control.focus();
  }
}

/** @param {Api.Input} input */
function controlOf({ name, kind, secret, value, choices }) {
  const text = value === null ? "" : spelt(value);
  const common = { "data-input": name, spellcheck: "false" };
  // A value that is masked in part must not be offered for editing, or the mask would be sent.
  if (secret || isMasked(value)) {
    const placeholder = value === null ? "" : "Hidden. Leave empty to keep it.";
    return h("input", { ...common, type: "password", autocomplete: "new-password", placeholder });
  }
  if (kind === "list" || kind === "map") return severalLines(name, text, { placeholder: "YAML or JSON" });
  const offered = kind === "boolean" ? [true, false] : choices;
  if (offered) {
    const options = [...new Set([...offered.map(spelt), text])];
    return h(
      "select",
      common,
      options.map((option) => h("option", { value: option, selected: option === text }, option)),
    );
  }
  return text.includes("\n") ? severalLines(name, text) : h("input", { ...common, value: text });
}

/** @param {string} name @param {string} text @param {import("../dom.js").Attributes} [attributes] */
function severalLines(name, text, attributes) {
  return h("textarea", { "data-input": name, spellcheck: "false", rows: 4, ...attributes }, text);
}

/** @param {File} file */
async function base64(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
