// What has been typed and not sent. It is in local storage, so it outlasts a closed dialog, a reload and a new sign-in.

const PREFIX = "wakeboard.draft.";
const KEPT_MS = 30 * 86_400_000;

/**
 * @typedef {object} Draft
 * @property {Record<string, { from: string, to: string }>} edits The fields that were changed, by name.
 * @property {string} key The idempotency key with which it is sent, however many tries that takes.
 * @property {number} savedAt
 */

/** `crypto.randomUUID` is missing on a server that is reached by plain HTTP. */
export const newKey = () => `dashboard-${crypto.getRandomValues(new BigUint64Array(2)).join("-")}`;

/** @type {(name: string) => Draft | null} */
export const readDraft = (name) => JSON.parse(localStorage.getItem(PREFIX + name) ?? "null");

/**
 * @param {string} name
 * @param {Omit<Draft, "savedAt">} draft
 */
export function saveDraft(name, { edits, key }) {
  if (Object.keys(edits).length)
    localStorage.setItem(PREFIX + name, JSON.stringify({ edits, key, savedAt: Date.now() }));
  else dropDraft(name);
}

/** @param {string} name */
export const dropDraft = (name) => localStorage.removeItem(PREFIX + name);

const draftNames = () =>
  Object.keys(localStorage).flatMap((stored) => (stored.startsWith(PREFIX) ? stored.slice(PREFIX.length) : []));

export const dropAllDrafts = () => draftNames().forEach(dropDraft);

export const dropOldDrafts = () =>
  draftNames()
    .filter((name) => (readDraft(name)?.savedAt ?? 0) < Date.now() - KEPT_MS)
    .forEach(dropDraft);
