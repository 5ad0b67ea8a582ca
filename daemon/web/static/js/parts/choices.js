// Offers what a user can decide about the single nodes of a plan.

import { h } from "../dom.js";
import { few } from "../words.js";
import { actions, form, nodePicker } from "./widgets.js";

/** @type {Record<Api.Choice, {one: string, all: string}>} */
const labels = {
  rerun: { one: "Run its steps again instead", all: "Run the steps of all again" },
  keep: { one: "Keep it as it is", all: "Keep all as they are" },
  replace: { one: "Replace it", all: "Replace all" },
};

/** @type {Api.Choice[]} */
const everyWay = ["rerun", "keep", "replace"];

/** @type {Partial<Record<Api.Action, Api.Choice[]>>} */
const ways = { undecided: everyWay, replace: ["rerun", "keep"], change: ["keep"], delete: ["keep"] };

export class Choices {
  #request;
  #replan;

  /** @param {Api.RunRequest} request @param {(request: Api.RunRequest) => Promise<void>} replan */
  constructor(request, replan) {
    this.#request = request;
    this.#replan = replan;
  }

  get #areTaken() {
    const { command, mode, resume } = this.#request;
    return command === "deploy" ? Boolean(resume) : ["update", "rollback", "redeploy"].includes(command) && mode !== "recreate";
  }

  /** @param {Api.Change} change */
  forChange({ node, name, action }) {
    if (!this.#areTaken) return [];
    const isLeftOver = /@\d+$/.test(name);
    const isNamed = (/** @type {string} */ other) => other === name || (!isLeftOver && other === node);
    for (const way of isLeftOver ? /** @type {const} */ (["allow_delete"]) : everyWay) {
      const named = this.#named(way);
      const rest = named.filter((other) => !isNamed(other));
      if (rest.length < named.length) return [this.#offer("Take that choice back", way, rest)];
    }
    const open = isLeftOver ? [] : (ways[action] ?? []);
    return open.map((way) => this.#offer(labels[way].one, way, [...this.#named(way), node]));
  }

  /** @param {Api.LeftOver} left */
  forLeftOver({ name }) {
    return [this.#areTaken && this.#offer("Delete it too", "allow_delete", [...this.#named("allow_delete"), name])];
  }

  /** Asks about the nodes that cannot go on without a choice. @param {Api.Change[]} undecided */
  question(undecided) {
    const nodes = undecided.map(({ node }) => node);
    const forAll = everyWay.map((way) => this.#offer(labels[way].all, way, [...this.#named(way), ...nodes]));
    return h(
      "div",
      { class: "notice busy" },
      h("p", {}, `First choose what to do about ${few(undecided.map(({ name }) => name))}.`),
      nodes.length > 1 && actions(...forAll),
    );
  }

  /** Says that the plan is limited to some nodes, if it is. */
  limit() {
    const target = this.#named("target");
    return (
      target.length > 0 &&
      h("div", { class: "notice" }, `This is limited to ${few(target)}.`, this.#offer("Plan for all nodes", "target", []))
    );
  }

  /** Offers to limit the plan to some of its nodes. @param {Api.Plan} plan */
  limiter({ changes }) {
    const { element, read } = nodePicker(
      "Change only these nodes",
      changes.map(({ name }) => name),
    );
    const send = () => this.#choose("target", read());
    return this.#areTaken && changes.length > 1 && form(send, element, actions(h("button", {}, "Plan for these alone")));
  }

  /** @param {Api.Choice | "target" | "allow_delete"} way */
  #named(way) {
    const named = this.#request[way];
    return Array.isArray(named) ? named : [];
  }

  /** @param {string} label @param {string} way @param {string[]} nodes */
  #offer(label, way, nodes) {
    return form(() => this.#choose(way, nodes), h("button", { class: "link" }, label));
  }

  /** A deploy takes no choices, but an update finishes one just as well. @param {string} way @param {string[]} nodes */
  #choose(way, nodes) {
    const { resume, ...request } = this.#request;
    return this.#replan({ ...request, command: resume ? "update" : request.command, [way]: nodes });
  }
}
