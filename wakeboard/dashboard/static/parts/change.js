// What the card's panel, the change's page and the landing queue all say of a change.
/** @import { ChangeInfoFragment as Change, ChangeState, SendBackCause } from "../contract/index.js" */
import { h } from "../core/dom.js";
import { badge } from "./components.js";

/** @type {Record<ChangeState, Parameters<typeof badge>>} */
const STATES = {
  OPEN: ["Open"],
  APPROVAL: ["Needs approval", "warn"],
  QUEUED: ["Queued to land", "accent"],
  CHECKING: ["Being checked", "accent"],
  LANDED: ["Landed", "good"],
};

/** @type {Record<SendBackCause, string>} */
const SEND_BACKS = {
  CONFLICT: "It was sent back for a conflict",
  CHECK: "It was sent back because the check failed",
  COMMIT: "It was sent back because its work could not be committed",
  SCOPE: "It was sent back for changing files outside its scope",
  MISSING: "It was sent back because its commit could not be found",
  REQUEST: "Changes were requested",
};

export const shortCommit = (/** @type {string} */ commit) => h("code", { title: commit }, commit.slice(0, 8));

/** @param {Pick<Change, "state">} change */
export const stateBadge = ({ state }) => badge(...STATES[state]);

/**
 * A check of an earlier commit says nothing of this one.
 * @param {Pick<Change, "check" | "head">} change
 */
export function checkBadge({ check, head }) {
  if (!check) return null;
  const result = check.passed ? "passed" : "failed";
  return check.head === head
    ? badge(`Check ${result}`, check.passed ? "good" : "bad")
    : badge(`An earlier check ${result}`);
}

/** @param {Change} change */
export function changeWarnings({ problem, sentBack, leftOut }) {
  /** @type {(text: string, paths?: string[]) => import("../core/dom.js").View} */
  const warning = (text, paths = []) =>
    h(
      "p.notice",
      { "data-tone": "warn" },
      text,
      paths.map((path, index) => [index ? ", " : ": ", h("code", null, path)]),
    );
  return [
    problem && warning(problem),
    sentBack && warning(SEND_BACKS[sentBack.cause], sentBack.paths),
    leftOut.length > 0 && warning("Not committed", leftOut),
  ];
}
