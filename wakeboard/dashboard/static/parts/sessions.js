/** @import { SessionInfoFragment as Session, SessionStatus } from "../contract/index.js" */
import { h } from "../core/dom.js";
import { cost, duration, secondsSince, words } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { reasonText } from "../core/wording.js";
import { badge, person, time } from "./components.js";

/** @type {Record<SessionStatus, Parameters<typeof badge>[1]>} */
const TONES = { QUEUED: "warn", RUNNING: "accent", COMPLETED: "good", FAILED: "bad", CANCELLED: "neutral" };

/** @type {Record<Session["cause"], string>} */
export const CAUSES = {
  WAKE: "Card run",
  DIGEST: "Board digest",
  SCHEDULE: "Scheduled run",
  REVIEW: "Review",
  DELEGATION: "Delegated task",
  MANUAL: "Started by hand",
};

/** @param {Session} session */
export const sessionBadge = ({ status }) => badge(words(status), TONES[status]);

/** @param {Session} session */
export const isLive = ({ status }) => status === "QUEUED" || status === "RUNNING";

/** @param {Session} session */
export const runTime = ({ startedAt, endedAt }) =>
  startedAt && duration(Math.max(0, secondsSince(startedAt) - (endedAt ? secondsSince(endedAt) : 0)));

/**
 * Why a run failed, or who stopped it. Nothing for any other run.
 * @param {Session} session
 */
export function howItEnded({ status, stopReason, stoppedBy }) {
  const why = stopReason && reasonText(stopReason);
  if (status === "CANCELLED" && stoppedBy)
    return `Stopped by ${stoppedBy}${why && stopReason !== "cancelled" ? `. ${why}` : ""}`;
  return status === "FAILED" || status === "CANCELLED" ? why : null;
}

/** @param {{ id: string, boardId?: string | null }} session */
export const sessionHref = ({ id, boardId }) => linkTo(`/session/${id}`, boardId ? { board: boardId } : {});

/**
 * @param {Session} session
 * @param {{ about?: string, depth?: number, current?: boolean }} [options]
 */
export function sessionRow(session, { about, depth = 0, current = false } = {}) {
  const failure = howItEnded(session);
  return h(
    "li",
    { key: session.id },
    h(
      "a.row.run",
      { href: sessionHref(session), "aria-current": current && "page" },
      h("span.run-agent", { style: { "--depth": depth }, class: depth > 0 && "child" }, person(session.agent)),
      h("span.run-about.clip", null, [about ?? CAUSES[session.cause], failure].filter(Boolean).join(" · ")),
      sessionBadge(session),
      h("span.figure.optional", null, runTime(session)),
      h("span.figure", null, cost(session.usage)),
      h("span.figure.optional", null, time(session.createdAt)),
    ),
  );
}
