// Subscriptions that a view needs beside the board's. Each lasts for as long as some view asks for it while drawing.
/** @import { Operation } from "../contract/index.js" */
import { ApiError } from "../contract/index.js";
import { toError } from "../contract/request.js";
import { client } from "./api.js";
import { redrawCalmly } from "./render.js";

const FINAL_ERRORS = ["UNAUTHENTICATED", "FORBIDDEN", "BAD_USER_INPUT"];

/** @type {Map<string, { value: any, used: boolean, dropped: AbortController }>} */
const kept = new Map();

/**
 * What `make` returned when a view first asked for this key.
 * @template Value
 * @param {string} key
 * @param {(signal: AbortSignal) => Value} make The signal aborts once no view asks any more.
 * @returns {Value}
 */
export function useKept(key, make) {
  let entry = kept.get(key);
  if (!entry) {
    const dropped = new AbortController();
    kept.set(key, (entry = { value: make(dropped.signal), used: true, dropped }));
  }
  entry.used = true;
  return entry.value;
}

/** Ends whatever no view has asked for since the last call. */
export function dropUnusedKept() {
  for (const [key, entry] of kept) {
    if (!entry.used && kept.delete(key)) entry.dropped.abort();
    entry.used = false;
  }
}

/**
 * Subscribes until the signal aborts, and again after each lost connection.
 * @template Result, Variables
 * @param {Operation<Result, Variables>} operation
 * @param {() => NoInfer<Variables>} variables Is asked for each connection, so it can give the newest cursor.
 * @param {{ signal: AbortSignal, next: (result: Result) => void, refused?: (error: Error) => void }} listener
 */
export function follow(operation, variables, { signal, next, refused }) {
  let failures = 0;
  let stop = () => {};
  signal.addEventListener("abort", () => stop());

  function connect() {
    if (signal.aborted) return;
    let over = false;
    /** @param {unknown} [failure] */
    function fail(failure) {
      if (over || signal.aborted) return;
      over = true;
      stop();
      const error = toError(failure);
      if (error instanceof ApiError && FINAL_ERRORS.includes(error.code ?? "")) refused?.(error);
      else setTimeout(connect, Math.min(3000, 100 * 2 ** ++failures) * (0.5 + Math.random() / 2));
      redrawCalmly();
    }
    const payload = { query: operation, variables: /** @type {Record<string, unknown>} */ (variables()) };
    stop = client.subscribe(payload, {
      next({ data, errors }) {
        if (errors?.length) return fail(errors);
        failures = 0;
        next(data);
        redrawCalmly();
      },
      error: fail,
      complete: fail,
    });
  }
  connect();
}

/**
 * The newest result of a subscription in which each replaces the one before.
 * @template Result, Variables
 * @param {Operation<Result, Variables>} operation
 * @param {NoInfer<Variables>} variables
 */
export const useLive = (operation, variables) =>
  useKept(operation + JSON.stringify(variables), (signal) => {
    /** @type {{ data?: Result, error?: Error }} */
    const live = {};
    follow(operation, () => variables, {
      signal,
      next: (data) => (live.data = data),
      refused: (error) => (live.error = error),
    });
    return live;
  });
