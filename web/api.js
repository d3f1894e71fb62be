// The server's routes. Only this file sends requests, and only to the page's own origin.

/** @import { Diff, Job, JobList, Log, Me, Sandboxes, Training, Usage } from "./types.js" */

const READ_PATIENCE_MS = 30_000;

export class ApiError extends Error {
  /**
   * @param {string} message
   * @param {number} status 0 if no answer came.
   * @param {number} retryMs How long the server asked us to stay away.
   */
  constructor(message, status, retryMs = 0) {
    super(message);
    this.status = status;
    this.retryMs = retryMs;
  }
}

/** @param {unknown} error */
export function statusOf(error) {
  return error instanceof ApiError ? error.status : null;
}

/** @param {unknown} error */
export function messageOf(error) {
  const text = error instanceof Error ? error.message : String(error);
  // The server's messages begin in lower case. A path or a name must stay as it is.
  return text.replace(/^[a-z](?=[a-z]* )/, (first) => first.toUpperCase());
}

/**
 * Gives the parsed body, or throws an ApiError, or the reason of `signal`.
 * @param {string} path
 * @param {{key?: string, body?: object, signal?: AbortSignal}} options With a body, it is a POST.
 * @returns {Promise<unknown>}
 */
async function request(path, { key, body, signal }) {
  let response, text;
  try {
    response = await fetch(`api/${path}`, {
      method: body ? "POST" : "GET",
      headers: {
        ...(key && { Authorization: `Bearer ${key}` }),
        ...(body && { "Content-Type": "application/json" }),
      },
      body: body && JSON.stringify(body),
      signal: signal && AbortSignal.any([signal, AbortSignal.timeout(READ_PATIENCE_MS)]),
      cache: "no-store",
      redirect: "error",
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    throw new ApiError("The server cannot be reached.", 0);
  }
  signal?.throwIfAborted();

  const parsed = /** @type {{error?: {message?: string}} | null} */ (parse(text));
  if (response.ok && parsed) return parsed;
  const message = parsed?.error?.message ?? `The server gave no JSON (status ${response.status}).`;
  throw new ApiError(
    message,
    response.status,
    Number(response.headers.get("Retry-After")) * 1000 || 0,
  );
}

/**
 * @param {string} text
 * @returns {unknown}
 */
function parse(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * Gives the key that a ticket stands for.
 * @param {string} ticket
 */
export async function redeem(ticket) {
  return /** @type {{key: string}} */ (await request("tickets/redeem", { body: { ticket } })).key;
}

/** The routes, as the holder of one key. */
export class Api {
  /** @param {string} key */
  constructor(key) {
    this.key = key;
  }

  /**
   * @param {string} path
   * @param {Record<string, string | number | undefined>} query
   * @param {AbortSignal | undefined} signal
   */
  #get(path, query, signal) {
    const pairs = Object.entries(query).flatMap(([name, value]) =>
      value ? [`${name}=${encodeURIComponent(value)}`] : [],
    );
    return request(pairs.length ? `${path}?${pairs.join("&")}` : path, { key: this.key, signal });
  }

  /** @param {AbortSignal} [signal] */
  me(signal) {
    return /** @type {Promise<Me>} */ (this.#get("me", {}, signal));
  }

  /**
   * @param {{state?: string, q?: string, before?: number, limit?: number}} query
   * @param {AbortSignal} signal
   */
  jobs(query, signal) {
    return /** @type {Promise<JobList>} */ (this.#get("jobs", query, signal));
  }

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   */
  job(id, signal) {
    return /** @type {Promise<Job>} */ (this.#get(`jobs/${id}`, {}, signal));
  }

  /**
   * @param {string} id
   * @param {number} from
   * @param {AbortSignal} signal
   */
  log(id, from, signal) {
    return /** @type {Promise<Log>} */ (this.#get(`jobs/${id}/log`, { from }, signal));
  }

  /**
   * @param {string} id
   * @param {AbortSignal} signal
   */
  diff(id, signal) {
    return /** @type {Promise<Diff>} */ (this.#get(`jobs/${id}/diff`, {}, signal));
  }

  /** @param {AbortSignal} signal */
  sandboxes(signal) {
    return /** @type {Promise<Sandboxes>} */ (this.#get("sandboxes", {}, signal));
  }

  /**
   * @param {number} hours
   * @param {AbortSignal} signal
   */
  usage(hours, signal) {
    return /** @type {Promise<Usage>} */ (this.#get("usage", { hours }, signal));
  }

  /**
   * @param {string} run Empty for the newest.
   * @param {AbortSignal} signal
   */
  training(run, signal) {
    return /** @type {Promise<Training>} */ (this.#get("training", { run }, signal));
  }

  /** @param {object} body */
  start(body) {
    return /** @type {Promise<Job>} */ (request("jobs", { key: this.key, body }));
  }

  /**
   * @param {string} id
   * @param {"reply" | "approve" | "deny" | "cancel" | "retry" | "remove" | "merge"} act
   * @param {object} body
   */
  act(id, act, body = {}) {
    return /** @type {Promise<Job>} */ (request(`jobs/${id}/${act}`, { key: this.key, body }));
  }
}
