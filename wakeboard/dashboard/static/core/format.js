/** @import { CardStatus, Stage, WaitReason } from "../contract/index.js" */

/**
 * Making a formatter loads locale data, which is slow enough to hold up the first cards.
 * @template Value
 * @param {() => Value} make
 */
function onFirstUse(make) {
  /** @type {Value | undefined} */
  let value;
  return () => (value ??= make());
}

const compact = onFirstUse(() => new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 }));
const whole = onFirstUse(() => new Intl.NumberFormat("en"));
const dollars = onFirstUse(() => new Intl.NumberFormat("en", { style: "currency", currency: "USD" }));
const dateTime = onFirstUse(() => new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" }));

export const count = (/** @type {number} */ n) => whole().format(n);
export const plural = (/** @type {number} */ n, /** @type {string} */ noun) =>
  `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const tokens = (/** @type {number} */ n) => `${compact().format(n)} tokens`;
export const shortCount = (/** @type {number} */ n) => compact().format(n);
export const fullTime = (/** @type {string} */ at) => dateTime().format(new Date(at));

/** @param {number} microUsd */
export const money = (microUsd) => (microUsd > 0 && microUsd < 5000 ? "<$0.01" : dollars().format(microUsd / 1e6));

/**
 * Money where the runner reports it, else tokens, else nothing.
 * @param {{ tokens: number, microUsd: number }} usage
 */
export const cost = (usage) => (usage.microUsd ? money(usage.microUsd) : usage.tokens ? tokens(usage.tokens) : null);

/** @param {{ tokens: number, microUsd: number }[]} usages */
export const totalUsage = (usages) => ({
  tokens: usages.reduce((sum, usage) => sum + usage.tokens, 0),
  microUsd: usages.reduce((sum, usage) => sum + usage.microUsd, 0),
});

/** @param {number} bytes */
export function fileSize(bytes) {
  if (bytes < 1024) return plural(bytes, "byte");
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KB` : `${Number((bytes / 1024 ** 2).toFixed(1))} MB`;
}

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 60) return `${Math.round(seconds)}s`;
  if (seconds < 3600) return `${Math.round(seconds / 60)}m`;
  if (seconds < 48 * 3600) return `${Number((seconds / 3600).toFixed(seconds < 36000 ? 1 : 0))}h`;
  return `${Math.round(seconds / 86400)}d`;
}

/** @param {string} at */
export const secondsSince = (at) => (Date.now() - Date.parse(at)) / 1000;

/** @param {string} at */
export function relativeTime(at) {
  const seconds = secondsSince(at);
  if (Math.abs(seconds) < 60) return seconds < -5 ? "in under a minute" : "just now";
  return seconds < 0 ? `in ${duration(-seconds)}` : `${duration(seconds)} ago`;
}

/**
 * `IN_REVIEW` or `lease_expired` as words.
 * @param {string} name
 */
export const words = (name) => name[0].toUpperCase() + name.slice(1).toLowerCase().replaceAll("_", " ");

/** @param {CardStatus | Stage} place */
export const placeName = (place) => (place === "TODO" ? "To do" : words(place));

/** @type {Record<WaitReason, string>} */
export const WAIT_LABELS = {
  UNASSIGNED: "Needs an assignee",
  BLOCKERS: "Waits on other cards",
  ASSIGNEE_BUSY: "Assignee is busy",
  EARLIER_SESSION: "Earlier run is ending",
  GATEWAY: "Waits for a worker",
  NO_SESSION: "No run behind it",
  OVER_BUDGET: "Over budget",
  PARKED: "Parked",
  WAKE_LIMIT: "Wake limit reached",
  PAUSED: "Board is paused",
  SCHEDULE: "Waits for its schedule",
  PLAN: "Needs a plan",
  WIP: "Waits for room",
  REVIEW: "Being reviewed",
  CHECK: "Waits for a check",
  LANDING: "Waits to land",
  APPROVAL: "Needs approval",
  COOLDOWN: "Agent is cooling down",
  RETRY: "Will be tried again",
  ANSWER: "Asks a question",
};
