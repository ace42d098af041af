/** @import { Operation } from "../contract/index.js" */
import { ApiError, isRefusal, request } from "../contract/index.js";
import { browserKey, clientFor } from "../core/api.js";
import { refreshData } from "../core/data.js";
import { newKey } from "../core/drafts.js";
import { whyNot } from "../core/viewer.js";
import { explain } from "../core/wording.js";
import { dismissFailure, toast } from "../parts/toast.js";

const REPEAT_WITHIN_MS = 60_000;

/**
 * The last write, until its answer arrives. The same write again gets the same key, so the server makes it once.
 * @type {{ request: string, key: string, sentAt: number } | undefined}
 */
let unanswered;

/** @param {string} request */
function keyFor(request) {
  if (unanswered?.request !== request || Date.now() - unanswered.sentAt > REPEAT_WITHIN_MS)
    unanswered = { request, key: newKey(), sentAt: Date.now() };
  return unanswered.key;
}

/**
 * Runs a mutation, and returns its result. A refusal is thrown as an ApiError with the refusal's code. The board itself
 * changes when the event arrives.
 * @template {Record<string, { __typename: string }>} Result
 * @template Input
 * @param {Operation<Result, { input: Input }>} operation
 * @param {NoInfer<Input>} input
 * @param {string} [key] A form that adds something gives its own, which also covers a text that was amended.
 * @returns {Promise<Exclude<Result[keyof Result], { code: string }>>}
 */
export async function write(operation, input, key = keyFor(JSON.stringify([operation, input]))) {
  if (whyNot("write")) throw new Error(whyNot("write"));
  dismissFailure();
  const client = clientFor(browserKey?.token ?? "", { "Idempotency-Key": key });
  const [result] = Object.values(await request(client, operation, { input }));
  if (unanswered?.key === key) unanswered = undefined;
  refreshData();
  if (!isRefusal(result)) return /** @type {any} */ (result);
  const { code, message } = /** @type {{ code: string, message: string }} */ (result);
  throw new ApiError([{ message, extensions: { code } }]);
}

/**
 * For a write with no form of its own: says how it went.
 * @template Result
 * @param {Promise<Result>} written
 * @param {string | ((result: Result) => string)} [success] A function, where only the result tells what happened.
 */
export const report = (written, success) =>
  written.then(
    (result) => success && toast(typeof success === "string" ? success : success(result), "good"),
    (error) => toast(explain(error), "bad"),
  );
