// An event as the rest of a sentence that starts with its actor's name.
/** @import { EventDetailFragment as Event, CardStatus } from "../contract/index.js" */
import { placeName, words } from "../core/format.js";

const list = new Intl.ListFormat("en");

/** @type {Record<string, string>} */
const COOLDOWN_STEPS = {
  cooldown_waiting: "let an agent cool down",
  cooldown_ready: "let an agent try again",
  cooldown_probing: "held an agent's other runs back while one tries",
  cooldown_ended: "ended an agent's cooldown",
};

/** What changes as a side effect of other changes, and tells a person nothing. */
const BOOKKEEPING = new Set(["blockedBy", "wokenSessionId", "wakeCount", "reportedStatus", "awaiting"]);

/** @type {Record<string, string | undefined>} */
const GATE_STEPS = {
  planned: "planned",
  submitted: "submitted",
  reviewed: "reviewed",
  checked: "recorded a check of",
  approved: "approved",
  rejected: "rejected",
};

/** @type {Record<string, string | undefined>} */
const RUN_STEPS = {
  queued: "queued a run",
  started: "started a run",
  usage: "reported a run’s usage",
  completed: "finished a run",
  failed: "had a run fail",
  cancelled: "cancelled a run",
  released: "released a run",
};

/**
 * What happens to a card's change. The card's name goes between the two parts.
 * @type {Record<string, [string, string?] | undefined>}
 */
const CHANGE_STEPS = {
  change_opened: ["opened the branch of"],
  committed: ["committed the work on"],
  commit_failed: ["could not commit the work on"],
  needs_approval: ["holds", " for a person’s approval"],
  queued: ["queued", " to land"],
  checking: ["began the check of"],
  reserved: ["began to land"],
  landed: ["landed"],
  sent_back: ["sent", " back to its agent"],
  changes_requested: ["asked for changes to"],
};

const lower = (/** @type {string} */ name) => words(name.replace(/[A-Z]/g, "_$&")).toLowerCase();

/**
 * Whether a gateway or the clock signed the event on behalf of a run, so that the run's agent is the better subject.
 * @param {Event} event
 */
export const isRunsOwn = ({ kind, reason }) =>
  kind === "SESSION_CHANGED" && ["started", "usage", "completed", "failed"].includes(reason ?? "");

/**
 * @param {Event} event
 * @param {string} [card] What to call its card.
 */
export function describeEvent({ kind, reason, changes, attempt, cardId }, card = "it") {
  const after = (/** @type {string} */ field) => changes.find((change) => change.field === field)?.after;
  const because = reason ? ` (${lower(reason)})` : "";
  if (attempt?.outcome === "REFUSED") {
    return `was refused a move of ${card} to ${placeName(attempt.toStage)}${because}${attempt.clauses.length ? `: ${attempt.clauses.join(", ")}` : ""}`;
  }
  if (attempt?.outcome === "FORCED") return `forced ${card} to ${placeName(attempt.toStage)}`;
  const awaiting = after("awaiting");
  if (reason === "awaiting" && Array.isArray(awaiting)) return `holds ${card} for ${list.format(awaiting.map(lower))}`;
  if (reason === "archived" || reason === "unarchived")
    return `${reason} ${cardId ? card : "the board"}${after("paused") ? ", which is now paused" : ""}`;
  const step = GATE_STEPS[reason ?? ""];
  if (step) return `${step} ${card}`;
  const changeStep = kind !== "SESSION_CHANGED" && CHANGE_STEPS[reason ?? ""];
  if (changeStep) return `${changeStep[0]} ${card}${changeStep[1] ?? ""}`;
  switch (kind) {
    case "CREATED":
      return `created ${card}${after("assignee") ? ` for ${after("assignee")}` : ""}`;
    case "MOVED":
    case "GATE_ATTEMPTED": {
      const place = attempt?.toStage ?? /** @type {CardStatus | undefined} */ (after("status"));
      if (after("outcome") === "CANCELLED") return `cancelled ${card}`;
      if (reason === "asked") return `set ${card} to wait for an answer`;
      if (after("parked")) return `parked ${card}${reason === "parked" ? "" : because}`;
      if (reason === "healed") return `unblocked ${card}`;
      return place ? `moved ${card} to ${placeName(place)}${because}` : `updated ${card}${because}`;
    }
    case "ASSIGNED":
      return after("assignee") ? `assigned ${card} to ${after("assignee")}` : `unassigned ${card}`;
    case "EDITED": {
      const fields = changes
        .filter(({ field }) => !BOOKKEEPING.has(field))
        .map(({ field }) => (field === "body" ? "brief" : lower(field)));
      return fields.length ? `changed the ${list.format(fields)} of ${card}` : `updated ${card}${because}`;
    }
    case "COMMENTED":
      return `${reason === "reply" ? "replied on" : reason === "question" ? "asked about" : "commented on"} ${card}`;
    case "REPLY_CHANGED":
      return `${reason === "reply_delivered" ? "delivered" : "took back"} a reply on ${card}`;
    case "ATTACHMENT_CHANGED":
      if (reason === "attached") return `attached a file to ${card}`;
      return `deleted an attachment of ${card}${reason === "deleted" ? "" : because}`;
    case "WOKEN":
      return `woke an agent for ${card}`;
    case "REPORTED":
      return `reported ${card} to the board’s owner`;
    case "SESSION_CHANGED":
      return `${RUN_STEPS[reason ?? ""] ?? "changed a run"}${cardId ? ` on ${card}` : ""}`;
    case "BOARD_CHANGED":
      if (reason && reason in COOLDOWN_STEPS) return COOLDOWN_STEPS[reason];
      return after("paused") === undefined
        ? `changed the board${because}`
        : `${after("paused") ? "paused" : "resumed"} the board`;
  }
}
