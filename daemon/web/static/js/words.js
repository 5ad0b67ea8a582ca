// Puts values, times and states into plain words.

/** @typedef {"good" | "bad" | "busy" | "idle"} Tone */
/** @typedef {{text: string, tone: Tone}} Verdict */

/** @param {number} n @param {string} noun */
export function count(n, noun) {
  return `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
}

/** Starts a message with a capital, unless it may start with the name of a node, a file or a URL. @param {string} text */
export function capitalised(text) {
  return /^(an?|cannot|for|if|input|interrupted|its?|no|nothing|only|the|there|this|what) /.test(text) ? titled(text) : text;
}

/** Gives a capital to what is known to start with a word of prose. @param {string} text */
export function titled(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Names the first few of some things. @param {string[]} names */
export function few(names) {
  return names.slice(0, 8).join(", ") + (names.length > 8 ? ` and ${names.length - 8} more` : "");
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${Number(seconds.toFixed(1))} s`;
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
  return rest ? `${minutes} min ${rest} s` : `${minutes} min`;
}

/** A time with its zone. @param {string} time @param {string} [timeZone] The default is the browser's. */
export function moment(time, timeZone) {
  const date = /** @type {const} */ ({ year: "numeric", month: "short", day: "numeric" });
  return new Date(time).toLocaleString(undefined, {
    ...date,
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
    timeZone,
  });
}

/** What to call a kind of run. @param {{command: string, health?: boolean}} run */
export function runTitle({ command, health }) {
  return { drift: health ? "health check" : "check", run: "workflow or operation", notify: "trigger" }[command] ?? command;
}

/** @param {Api.Report} report */
export function runHeading(report) {
  return report.run ? `Run ${report.run}: ${runTitle(report)}` : titled(runTitle(report));
}

/** Text as it is, and all else as JSON. @param {unknown} value */
export function spelt(value) {
  return typeof value === "string" ? value : JSON.stringify(value, null, 2);
}

/** Reports whether a secret is hidden in a value. @param {unknown} value */
export function isMasked(value) {
  return spelt(value).includes("(sensitive)");
}

/** A run's summary or, where an operation failed, which. @param {Api.Report} report */
export function gist({ summary, failures }) {
  return failures ? `${summary.replace(/\.$/, "")} at ${failures[0].operation} of ${failures[0].name}.` : summary;
}

/** @param {Api.Source} [source] */
export function sourceName(source = {}) {
  return [source.git ?? source.url ?? source.name, source.ref, source.path].filter(Boolean).join(" · ");
}

/** @param {Api.Deployment} deployment @returns {Verdict} */
export function deploymentVerdict({ status, running, error, rollout, last_run }) {
  if (error) return { text: "unreadable", tone: "bad" };
  if (running) return { text: "running", tone: "busy" };
  if (status === "deployed") return { text: status, tone: "good" };
  if (rollout?.state === "waiting at its canary") return { text: "at its canary", tone: "busy" };
  if (status === "error") return { text: "failed", tone: "bad" };
  if (status === "" || status === "undeployed") return { text: "not deployed", tone: "idle" };
  return last_run?.outcome === "done" ? { text: "unfinished", tone: "busy" } : { text: "interrupted", tone: "bad" };
}

/** @param {import("./live.js").Condition} condition @returns {Verdict} */
export function nodeVerdict({ state, trouble }) {
  if (trouble || state === "error") return { text: trouble ?? "failed", tone: "bad" };
  if (state === "started") return { text: state, tone: "good" };
  if (!state || state === "initial" || state === "deleted") return { text: "not created", tone: "idle" };
  return { text: state, tone: "busy" };
}

/** For a run or an operation. @param {string} outcome @returns {Verdict} */
export function outcomeVerdict(outcome) {
  /** @type {Record<string, Tone>} */
  const tones = { done: "good", running: "busy", queued: "busy", held: "busy", skipped: "idle", cancelled: "idle" };
  return { text: outcome, tone: tones[outcome] ?? "bad" };
}

/** What the diagram calls a node: Winery's display name, if it has one. @param {Api.Node} node */
export function nodeTitle({ name, template, metadata }) {
  return metadata?.displayName ? metadata.displayName + name.replace(template, "") : name;
}
