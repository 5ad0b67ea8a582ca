// Makes the fields for the inputs of a service or a workflow.

import { h } from "../dom.js";
import { InputField } from "./input.js";
import { field } from "./widgets.js";

/**
 * @param {Api.Input[]} declared What the source takes, with its defaults.
 * @param {Api.Input[]} inUse What the deployment has.
 * @param {import("../drafts.js").Draft} [draft]
 */
export function inputFields(declared, inUse, draft) {
  const fields = declared.map((input) => new InputField(inParts(withKept(input, inUse)), draft));
  const file = h("input", { type: "file", accept: ".yaml,.yml,.json" });
  file.addEventListener("change", () => {
    for (const each of fields) each.demand(!file.value);
  });
  const element = h(
    "div",
    { class: "fields columns" },
    fields.map((each) => each.element),
    fields.length > 0 && field("Or a file of inputs", file, "YAML or JSON. A field that you change wins over it."),
  );

  /** Returns only what the user changed, so that all else keeps its value or follows its default. @returns {Promise<Api.Inputs>} */
  async function read() {
    for (const each of fields) each.blame([]);
    const values = Object.fromEntries(fields.filter((each) => each.isSet).map(({ name, text }) => [name, text]));
    const reset = fields.filter((each) => each.isReset).map(({ name }) => name);
    const chosen = file.files?.[0];
    return { values, reset, file_name: chosen?.name, file: chosen && (await base64(chosen)) };
  }

  /** Shows an error's problems at their fields, and throws it on if that does not say all. @param {Api.Error} error */
  function blame(error) {
    const errors = error.problems?.filter(({ severity }) => severity === "error") ?? [];
    const placed = fields.flatMap((each) => each.blame(errors));
    if (errors.length === 0 || placed.length < errors.length) throw error;
    fields.find(({ control }) => control.ariaInvalid)?.control.focus();
  }
  return { element, read, blame };
}

/** @param {Api.Input} input @param {Api.Input[]} inUse @returns {Api.Input} */
function withKept(input, inUse) {
  if (input.given) return input;
  const kept = inUse.find(({ name, given }) => given && name === input.name);
  return {
    ...input,
    default: input.value,
    ...(kept && {
      given: true,
      value: kept.value,
      fields: kept.fields,
      references: kept.references,
      secret: input.secret || kept.secret,
    }),
  };
}

/** Masks a secret such as a Credential field by field, so that one can be changed alone. @param {Api.Input} input @returns {Api.Input} */
function inParts(input) {
  return input.fields && !input.references
    ? { ...input, value: Object.fromEntries(input.fields.map((name) => [name, input.value])) }
    : input;
}

/** @param {File} file */
async function base64(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}
