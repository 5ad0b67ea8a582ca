// Calls the daemon as the session's user.

const keyName = "opera-session-key";

/** The idempotency keys of the posts that may or may not have arrived, by what they asked. @type {Map<string, string>} */
const unanswered = new Map();

/** An error that the daemon, or the lack of one, has explained. */
export class Refusal extends Error {
  /** @param {Api.Error} error */
  constructor({ kind, message, remedies, problems, plan }) {
    super(message);
    this.kind = kind;
    this.remedies = remedies;
    this.problems = problems;
    this.plan = plan;
  }
}

/** @param {unknown} error @param {string} kind */
export function isKind(error, kind) {
  return error instanceof Refusal && error.kind === kind;
}

/** Keeps the key that, with the cookie, proves the session. @param {string} key Is empty once there is none. */
export function keepKey(key) {
  localStorage.setItem(keyName, key);
}

/**
 * Makes a request, and returns the response if it is a success. A post whose answer was lost
 * takes effect once, however often it is repeated.
 * @param {string} url
 * @param {{method?: string, body?: Blob | object, signal?: AbortSignal}} [options]
 */
export async function request(url, { method, body, signal } = {}) {
  const isFile = body instanceof Blob;
  const sent = isFile ? body : JSON.stringify(body);
  const [key, question] = [localStorage.getItem(keyName) ?? "", `${url} ${sent}`];
  if (method === "POST" && !unanswered.has(question))
    unanswered.set(question, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const headers = {
    "Opera-Session-Key": key,
    "Content-Type": isFile ? "application/octet-stream" : "application/json",
    ...(method === "POST" && { "Idempotency-Key": unanswered.get(question) }),
  };
  const response = await fetch(url, { method, headers, signal, body: sent }).catch(() => {
    throw new Refusal({ kind: "unreachable", message: "opera does not answer. Check that it is still running." });
  });
  if (response.status < 500) unanswered.delete(question);
  if (response.ok) return response;
  const problem = await response.json().catch(() => ({ detail: `the server answered with status ${response.status}` }));
  if (response.status === 401 && url !== "session" && key === (localStorage.getItem(keyName) ?? "")) {
    keepKey("");
    dispatchEvent(new CustomEvent("signedout", { detail: key && problem.detail }));
  }
  throw new Refusal({ ...problem, message: problem.detail });
}

/**
 * Calls a route of the API.
 * @param {string} method
 * @param {string} path
 * @param {Blob | object} [body]
 * @returns {Promise<any>}
 */
export async function call(method, path, body) {
  const text = await (await request(`api/v1/${path}`, { method, body })).text();
  return text && JSON.parse(text, keepDigits);
}

/**
 * Returns all pages of a list.
 * @param {string} path
 * @returns {Promise<any[]>}
 */
export async function list(path) {
  const items = [];
  let after = "";
  do {
    const page = await call("GET", `${path}?${new URLSearchParams({ limit: "1000", after })}`);
    items.push(...page.items);
    after = page.next;
  } while (after);
  return items;
}

/** The path of a deployment. @param {string} name */
export function deploymentPath(name) {
  return `deployments/${encodeURIComponent(name)}`;
}

/**
 * Keeps as text a whole number that JavaScript would round.
 * @param {string} _name
 * @param {unknown} value
 * @param {{source?: string}} [context]
 */
function keepDigits(_name, value, context) {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? (context?.source ?? value) : value;
}
