// Makes the fields for a service's inputs.

import { h } from "../dom.js";
import { spelt } from "../words.js";
import { field } from "./widgets.js";

/**
 * @param {Api.Input[]} declared What the source takes, with its defaults.
 * @param {Api.Input[]} inUse What the deployment has.
 */
export function inputFields(declared, inUse) {
  const inputs = declared.map((input) => {
    const earlier = inUse.find(({ name, given }) => given && name === input.name);
    return { ...input, value: earlier?.value ?? input.value, secret: input.secret || earlier?.secret };
  });
  const controls = inputs.map(control);
  const initial = controls.map(({ value }) => value);
  const file = h("input", { type: "file", accept: ".yaml,.yml,.json" });
  const demand = () => {
    for (const [i, input] of inputs.entries()) controls[i].required = isMissing(input) && !file.value;
  };
  file.addEventListener("change", demand);
  demand();
  const elements = inputs.map((input, i) => field(label(input), controls[i], input.description));
  if (inputs.length > 0) elements.push(field("Or a file of inputs", file, "YAML or JSON. A field that you change wins over it."));

  /** Returns only what the user changed, so that all else keeps its value or follows its default. @returns {Promise<Api.Inputs>} */
  async function read() {
    const changed = inputs.flatMap(({ name }, i) => (controls[i].value === initial[i] ? [] : [[name, controls[i].value]]));
    const chosen = file.files?.[0];
    return { values: Object.fromEntries(changed), file_name: chosen?.name, file: chosen && (await base64(chosen)) };
  }
  return { elements, read };
}

/** @param {Api.Input} input */
function isMissing({ required, value }) {
  return Boolean(required) && value === null;
}

/** @param {Api.Input} input */
function label(input) {
  return [input.name, h("small", {}, [input.type, isMissing(input) && "required"].filter(Boolean).join(" · "))];
}

/** @param {Api.Input} input */
function control({ name, kind, secret, value }) {
  const text = value === null ? "" : spelt(value);
  const common = { "data-input": name, spellcheck: "false" };
  // A value that is masked in part must not be offered for editing, or the mask would be sent.
  if (secret || text.includes("(sensitive)")) {
    const placeholder = value === null ? "" : "Hidden. Leave empty to keep it.";
    return oneLine({ ...common, type: "password", autocomplete: "new-password", placeholder });
  }
  if (kind === "boolean") {
    const options = [...new Set([text, "true", "false"])].map((option) => h("option", {}, option));
    return h("select", common, options);
  }
  if (kind === "list" || kind === "map" || text.includes("\n")) {
    return h("textarea", { ...common, rows: 4, placeholder: "YAML or JSON" }, text);
  }
  return oneLine({ ...common, value: text });
}

/** A field that refuses several lines, which a browser would silently join. @param {import("../dom.js").Attributes} attributes */
function oneLine(attributes) {
  const input = h("input", attributes);
  input.addEventListener("paste", (event) => {
    if (!event.clipboardData?.getData("text").trim().includes("\n")) return;
    event.preventDefault();
    input.setCustomValidity("This field holds one line. Give a value of several lines in a file of inputs.");
    input.reportValidity();
  });
  for (const name of ["input", "blur"]) input.addEventListener(name, () => input.setCustomValidity(""));
  return input;
}

/** @param {File} file */
async function base64(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
