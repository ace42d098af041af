// The server writes for agents and programs. Whatever it says to a person goes through here first.
import { ApiError } from "../contract/index.js";
import { boardState } from "./board.js";
import { fullTime, placeName, words } from "./format.js";

/**
 * Why a run ended, a gate blocked a card, or a question got no answer.
 * @type {Map<string, string>}
 */
const REASONS = new Map(
  Object.entries({
    end_turn: "The agent ended its turn",
    timeout: "It ran out of time",
    max_turns: "It reached its limit of turns",
    over_budget: "The agent’s budget ran out",
    rate_limited: "The provider’s usage limit was reached",
    stalled: "The agent went silent",
    program_not_found: "The agent’s program is not installed",
    cannot_start: "The agent’s program could not start",
    not_logged_in: "The agent is not logged in",
    usage_not_reported: "The agent reports no usage for its budget to count",
    model_error: "The model’s API failed",
    board_unreachable: "The agent could not reach the board",
    board_not_used: "The agent never used the board",
    workspace_failed: "Its workspace could not be set up",
    webhook_failed: "The agent’s service did not take the run",
    worker_stopped: "The worker was shut down",
    worker_error: "The worker met a fault",
    lease_expired: "The worker stopped answering",
    repeated_failures: "Several runs in a row failed",
    cancelled: "It was stopped",
    card_changed: "Its card was moved or reassigned",
    review_over: "The review was over",
    agent_deleted: "Its agent was deleted",
    card_cancelled: "Its card was cancelled",
    parent_cancelled: "The run that started it was stopped",
    parent_failed: "The run that started it failed",
    no_answer_argv: "The agent is not set up to answer questions",
    budget: "It used up its token budget",
    scope: "It went outside the allowed paths",
    retry_ceiling: "It was sent back too often",
    reviewer_block: "A reviewer blocked it",
    human_rejected: "A person rejected it",
  }),
);

/** @type {Map<string, string>} */
const CLAUSES = new Map(
  Object.entries({
    human: "a person’s approval",
    reviewer_a: "the first review",
    reviewer_b: "the second review",
    "no-reviewer": "two independent reviewers",
    tests: "passing tests",
    eval: "an eval score",
    conf: "enough confidence",
    budget: "token budget",
    scope: "paths within its scope",
    landing: "its landing",
  }),
);

/**
 * A stop reason such as `exit_1`, or a gate's such as `human_rejected`. One that a person wrote stays as it is.
 * @param {string} reason
 */
export function reasonText(reason) {
  const [, how, number] = /^(exit|signal)_(\d+)$/.exec(reason) ?? [];
  if (how) return `The program ${how === "exit" ? "exited with status" : "was killed by signal"} ${number}`;
  return REASONS.get(reason) ?? (/^[a-z_]+$/.test(reason) ? words(reason) : reason);
}

/**
 * What a gate waits for, or found missing.
 * @param {string[]} clauses
 */
export const clausesText = (clauses) =>
  new Intl.ListFormat("en").format(clauses.map((clause) => CLAUSES.get(clause) ?? clause));

/** @param {string} id */
function cardName(id) {
  const card = boardState().cards.get(id);
  return card ? `#${card.number}` : "another board’s card";
}

const lowerFirst = (/** @type {string} */ text) => text[0].toLowerCase() + text.slice(1);

/**
 * Applied in order.
 * @type {[RegExp, (...match: string[]) => string][]}
 */
const REWRITES = [
  // Advice that only an agent can follow.
  [/ (Take another card|Read the board[^.]*|End your turn[^.]*|Stop work on it|Stop its run)\./g, () => ""],
  [/, with board_gate or submitCard/g, () => ""],
  [/ is done, which is final\. Create a new card instead\./g, () => " is already done."],
  [/ That is final\. Create a new card instead\./g, () => " A gated card cannot be reopened."],
  [/ Parked for the board's owner(?:, until ([^.]*))?\./g, (_, until) => (until ? ` It waits until ${until}.` : "")],
  [/A key claims a card for its assignee, and this one has none\./g, () => "Nobody is assigned to it."],
  // People know a card by its number, and a run by its card.
  [/crd_[0-9a-z]{26}/g, cardName],
  [/, (in )?session ses_[0-9a-z]{26},?/g, () => ""],
  [/\b(the run of |runs )?session ses_[0-9a-z]{26}/g, (_, verb) => (verb === "runs " ? "has a run" : "a run")],
  [/\b(The run of session|Session) ses_[0-9a-z]{26}/g, () => "Its run"],
  [/\bses_[0-9a-z]{26}/g, () => "a run"],
  [/\((end_turn|timeout|stalled|cancelled|[a-z]+_[a-z_\d]+)\)/g, (_, reason) => `(${lowerFirst(reasonText(reason))})`],
  [/\b(commit [0-9a-f]{8})[0-9a-f]{32,56}\b/g, (_, start) => start],
  [/waits for: ([\w, -]+)\./g, (_, clauses) => `waits for ${clausesText(clauses.split(", "))}.`],
  [
    /\b(BACKLOG|PLANNED|IN_PROGRESS|IN_REVIEW|TODO|DOING|BLOCKED|DONE)\b/g,
    (/** @type {any} */ place) => placeName(place),
  ],
  [/(\d{4}-\d\d-\d\d) (\d\d:\d\d(?::\d\d)?) UTC/g, (_, day, time) => fullTime(`${day}T${time}Z`)],
];

/**
 * A sentence of the server's own: a refusal, why a card waits, or a comment by `system`. Not for what users wrote.
 * @param {string} message
 */
export const inPlainWords = (message) =>
  REWRITES.reduce((text, [pattern, rewrite]) => text.replace(pattern, rewrite), message);

/**
 * Anything that was thrown, as a sentence.
 * @param {unknown} error
 */
export function explain(error) {
  const { message } = /** @type {Error} */ (error);
  if (!(error instanceof ApiError)) return message;
  if (/\b(Big)?Int\b/.test(message)) return "A number is too large, or is not a whole number.";
  return inPlainWords(message);
}
