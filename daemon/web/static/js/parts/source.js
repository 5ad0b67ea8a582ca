// Makes the fields that say where a service comes from.

import { call } from "../api.js";
import { h } from "../dom.js";
import { alternatives, field } from "./widgets.js";

/** @param {Api.Source} [present] The kind that is offered first. Its address is not, since that has lost any login. */
export function sourceFields(present = {}) {
  const file = h("input", { type: "file", required: true });
  const element = alternatives(
    "Where is the service?",
    "from",
    {
      "In a file": [
        field(
          "File",
          file,
          "A zip of the service's folder (a CSAR, as Winery exports it), or a YAML template that needs no other file.",
        ),
      ],
      "At a URL": [
        field("URL of a CSAR", h("input", { name: "url", type: "url", required: true }), "Each update downloads it again."),
      ],
      "In git": [
        field(
          "Repository",
          h("input", { name: "git", required: true }),
          "Such as https://host/shop.git. Each update fetches it again.",
        ),
        field("Branch, tag or commit", h("input", { name: "ref", placeholder: "The default branch" })),
        field("Folder or file in it", h("input", { name: "path", placeholder: "Its top folder" })),
      ],
    },
    present.git ? "In git" : present.url && "At a URL",
  );

  /** Uploads the file, if that is the choice. @param {Record<string, string>} values @returns {Promise<Api.Source>} */
  async function read({ url, git, ref, path }) {
    const chosen = file.isConnected && file.files?.[0];
    return chosen ? { upload: (await call("POST", "uploads", chosen)).id, name: chosen.name } : { url, git, ref, path };
  }
  return { element, read };
}
