// Keeps a picture of one deployment up to date from its events.

import { call, deploymentPath, isKind } from "./api.js";
import { may } from "./session.js";
import { follow } from "./stream.js";
import { paced } from "./timing.js";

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
  /** The last run, if it failed before it did anything. @type {Api.Run | undefined} */
  refused;
  /** What events have said of nodes, which is newer than what was drawn. @type {Map<string, Condition>} */
  #news = new Map();
  /** @type {Set<string>} */
  #drawnNodes = new Set();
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
  }

  /** Calls show now and after each change. @param {() => void} show */
  watch(show) {
    this.addEventListener("change", show, { signal: this.#signal });
    show();
  }

  get isDeployed() {
    return !["", "undeployed"].includes(this.deployment.status);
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
    else if (name === "run") [this.run, this.operations] = [{ ...data, done: 0, total: 0 }, []];
    else if (name === "progress") this.#progress(data);
    else if (name === "deployment" || name === "end") {
      if (name === "end") this.run = undefined;
      else this.deployment = data;
      this.#reload();
    }
    this.#announce();
  }

  /** @param {Api.Event} event */
  #progress(event) {
    const { kind, node, state, waiting = [] } = event;
    if (kind.startsWith("operation_")) this.#noteOperation(event);
    if (this.run && kind === "planned") this.run.total += waiting.length;
    if (this.run && kind === "node_finished") this.run.done++;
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
    const wasIdle = !this.isBusy;
    try {
      [this.refused] = await Promise.all([this.#findRefused(), this.#draw()]);
      this.undrawable = undefined;
    } catch (error) {
      this.undrawable = error;
    }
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
    } else if (!this.isPreview) {
      this.drawn = undefined;
      [this.drawn, this.isPreview] = [await call("POST", `${this.path}/preview`), true];
    }
  }

  async #findRefused() {
    /** @type {Api.Run | undefined} */
    const run = (await call("GET", `${this.path}/runs?limit=1`)).items[0];
    const isLast = run && Date.parse(run.queued) > Date.parse(this.deployment.last_run?.started ?? "1970");
    return isLast && run.status === "failed" && !run.number ? call("GET", `${this.path}/runs/${run.id}`) : undefined;
  }
}
