// Keeps a picture of one deployment up to date from its events.

import { call, deploymentPath, isKind } from "./api.js";
import { may } from "./session.js";
import { follow } from "./stream.js";
import { paced, poll } from "./timing.js";

/** @typedef {{state?: string, trouble?: string}} Condition */

/** Sends "change" when any of its fields may have changed. */
export class Live extends EventTarget {
  /** The deployed nodes or, while there are none, those of the source. @type {Api.DrawnService | undefined} */
  drawn;
  isPreview = false;
  /** The inputs as they were last given. @type {Api.Input[]} */
  inputs = [];
  /** Why there is nothing to draw. @type {unknown} */
  undrawable;
  /** Why changes are not coming in. @type {unknown} */
  broken;
  /** The run that is under way, and how many nodes it is done with. @type {Api.Run & {done: number, total: number} | undefined} */
  run;
  /** The operations of that run so far, which its report has only once it has ended. @type {Api.OperationRun[]} */
  operations = [];
  /** The changes that it takes in batches. @type {Api.Change[]} */
  batched = [];
  /** The IDs of the nodes that it is done with. @type {Set<string>} */
  finished = new Set();
  /** The last run that was not skipped, if it failed. @type {Api.Run | undefined} */
  failed;
  /** What events have said of nodes, which is newer than what was drawn. @type {Map<string, Condition>} */
  #news = new Map();
  /** @type {Set<string>} */
  #drawnNodes = new Set();
  #nextPreview = 0;
  #signal;
  #announce = paced(() => this.dispatchEvent(new Event("change")), 100);
  #reload = paced(() => this.#load(), 500);

  /** @param {Api.Deployment} deployment @param {AbortSignal} signal */
  constructor(deployment, signal) {
    super();
    this.deployment = deployment;
    this.path = deploymentPath(deployment.name);
    this.#signal = signal;
  }

  /** Loads the picture, and keeps it up to date until the signal. */
  async start() {
    await this.#load();
    const broke = (/** @type {unknown} */ error) => {
      this.broken = error;
      this.#announce();
    };
    follow(`${this.path}/events`, this.#signal, (name, data) => this.#receive(name, data), broke);
    poll(() => this.#askIfStopping().catch(() => {}), this.#signal); // The stream tells of a lost connection.
  }

  /** Keeps a preview up with edits to the source, of which no event tells: when the user comes back, and now and then. */
  followSource() {
    const refresh = () => !this.isBusy && !this.isDeployed && this.#reload();
    addEventListener("focus", refresh, { signal: this.#signal });
    poll(() => Date.now() >= this.#nextPreview && refresh(), this.#signal, 1000);
  }

  /** Lets the running operations end or, if that was asked before, cuts them off. */
  async stop() {
    const { run } = this;
    if (!run) return;
    await call("POST", `${this.path}/runs/${run.id}/cancel?force=${Boolean(run.stopping)}`);
    run.stopping = true;
    this.#announce();
  }

  /** Calls show now and after each change. @param {() => void} show */
  watch(show) {
    this.addEventListener("change", show, { signal: this.#signal });
    show();
  }

  get isDeployed() {
    return !["", "undeployed"].includes(this.deployment.status);
  }

  get isRemoved() {
    return isKind(this.broken, "not_found");
  }

  get isBusy() {
    return Boolean(this.run || this.deployment.running);
  }

  /** @param {Api.Node} node @returns {Condition} */
  conditionOf({ id, state, trouble }) {
    return this.#news.get(id) ?? { state, trouble };
  }

  /** @param {string} name @param {any} data */
  #receive(name, data) {
    if (name === "open") this.run = this.broken = undefined;
    else if (name === "run") this.#begin(data);
    else if (name === "progress") this.#progress(data);
    else if (name === "deployment" || name === "end") {
      if (name === "end") this.run = undefined;
      else this.deployment = data;
      this.#reload();
    }
    this.#announce();
  }

  /** @param {Api.Run} run */
  #begin(run) {
    this.run = { ...run, done: 0, total: 0 };
    [this.operations, this.batched, this.finished] = [[], [], new Set()];
  }

  /** @param {Api.Event} event */
  #progress(event) {
    const { kind, node, state, waiting = [], plan } = event;
    if (kind.startsWith("operation_")) this.#noteOperation(event);
    if (this.run && kind === "planned") this.run.total += waiting.length;
    if (plan) [this.batched, this.finished] = [plan.changes.filter(({ batch }) => batch), new Set()];
    if (this.run && kind === "node_finished") this.run.done++;
    if (kind === "node_finished") this.finished.add(node);
    if (node && state && (kind.startsWith("operation_") || kind === "node_finished")) this.#learn(node, { state });
  }

  /** @param {Api.Event} event */
  #noteOperation({ kind, time, node, name, operation, host, seconds = 0, failure }) {
    if (kind === "operation_started") {
      this.operations.push({ node, name, operation, host, started: time, seconds, outcome: "running" });
      return;
    }
    const begun = this.operations.findLast((other) => other.node === node && other.operation === operation);
    if (begun?.outcome === "running") Object.assign(begun, { seconds, outcome: failure?.cause ?? "done" });
  }

  /** @param {string} id @param {Condition} condition */
  #learn(id, { state, trouble }) {
    this.#news.set(id, { state, trouble });
    if (this.isPreview || !this.#drawnNodes.has(id)) this.#reload();
  }

  async #load() {
    const [wasIdle, began] = [!this.isBusy, Date.now()];
    try {
      [this.failed] = await Promise.all([this.#findFailed(), this.#draw()]);
      this.undrawable = undefined;
    } catch (error) {
      this.undrawable = error;
    }
    // Reading a source may mean a fetch, or a question to a cloud's inventory.
    this.#nextPreview = Date.now() + (this.deployment.name === "local" ? Math.min(10 * (Date.now() - began), 30_000) : 30_000);
    if (wasIdle && !this.isBusy) this.#news.clear();
    this.#drawnNodes = new Set(this.drawn?.service.nodes.map((node) => node.id));
    this.#announce();
  }

  async #draw() {
    /** @type {Api.DrawnService | undefined} */
    const deployed = await call("GET", `${this.path}/diagram`).catch((error) => {
      if (!isKind(error, "not_found")) throw error;
    });
    this.inputs = deployed?.service.inputs ?? [];
    if (deployed?.service.nodes.length || !may("operator")) {
      [this.drawn, this.isPreview] = [deployed, false];
    } else if (!this.isPreview || !this.isBusy) {
      const preview = await call("POST", `${this.path}/preview`).catch((error) => {
        [this.drawn, this.isPreview] = [undefined, false];
        throw error;
      });
      [this.drawn, this.isPreview] = [preview, true];
    }
  }

  async #findFailed() {
    /** @type {Api.Run[]} */
    const runs = (await call("GET", `${this.path}/runs?limit=20`)).items;
    const run = runs.find(({ status }) => status !== "skipped");
    return run?.status === "failed" ? call("GET", `${this.path}/runs/${run.id}`) : undefined;
  }

  /** No event says that someone else has pressed Stop. */
  async #askIfStopping() {
    const { run } = this;
    if (!run || run.stopping || !(await call("GET", `${this.path}/runs/${run.id}`)).stopping) return;
    run.stopping = true;
    this.#announce();
  }
}
