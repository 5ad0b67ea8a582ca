// Lists the nodes that match a search. It is the keyboard's way to a node.

import { bind, h } from "../dom.js";
import { badge } from "../parts/widgets.js";
import { count, nodeTitle, nodeVerdict } from "../words.js";

/** @typedef {{node: Api.Node, verdict: import("../words.js").Verdict, matches: boolean}} Entry */

const mostListed = 50;
const urgency = { bad: 0, busy: 1, good: 1, idle: 1 };

export class Finder {
  /** @type {Entry[]} */
  #found = [];
  #search;
  #showList;
  #showTally;

  /** @param {() => void} changed Is told when the search has. @param {(id: string) => void} choose */
  constructor(changed, choose) {
    const chooseBest = (/** @type {SubmitEvent} */ event) => {
      event.preventDefault();
      const query = this.#search.value.trim();
      const best = this.#found.find(({ node }) => [node.name, nodeTitle(node)].includes(query)) ?? this.#found[0];
      if (best) choose(best.node.id);
    };
    this.#search = h("input", {
      type: "search",
      placeholder: "Find by name, type, host or state",
      "aria-label": "Find nodes",
      input: changed,
    });
    const [tally, list] = [h("p", { class: "muted" }), h("ul", { class: "nodes" })];
    this.#showTally = bind(tally, (/** @type {string} */ text) => text);
    this.#showList = bind(list, (/** @type {Entry[]} */ entries) =>
      entries.map(({ node, verdict }) => h("li", {}, h("button", { click: () => choose(node.id) }, label(node), badge(verdict)))),
    );
    this.element = h(
      "div",
      { class: "stack finder" },
      h("form", { role: "search", submit: chooseBest }, this.#search),
      tally,
      list,
    );
  }

  focus() {
    this.#search.focus();
    this.#search.select(); // so that the next search takes its place
  }

  /** Lists the matching nodes, with the failed ones first, and returns all. @param {import("../live.js").Live} live */
  update(live) {
    const query = this.#search.value.trim().toLowerCase();
    const entries = (live.drawn?.service.nodes ?? []).map((node) => {
      const verdict = nodeVerdict(live.conditionOf(node));
      const words = [node.name, nodeTitle(node), node.type, node.host, verdict.text].join("\n");
      return { node, verdict, matches: words.toLowerCase().includes(query) };
    });
    this.#found = entries.filter((entry) => entry.matches).sort((a, b) => urgency[a.verdict.tone] - urgency[b.verdict.tone]);
    const all = count(entries.length, "node");
    const more = this.#found.length > mostListed ? `. The first ${mostListed} are listed.` : "";
    this.#showTally((query ? `${this.#found.length} of ${all}` : all) + more);
    this.#showList(this.#found.slice(0, mostListed));
    return entries;
  }
}

/** Adds the node's own name, by which plans, failures and commands know it. @param {Api.Node} node */
function label(node) {
  const title = nodeTitle(node);
  return h("span", {}, title, title !== node.name && h("small", { class: "muted" }, node.name));
}
