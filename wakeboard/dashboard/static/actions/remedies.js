// The buttons that end a card's wait.
/** @import { ParkReason } from "../contract/index.js" */
/** @import { Card } from "../core/board.js" */
/** @import { Right } from "../core/viewer.js" */
import { needsPerson, useNeeds } from "../core/needs.js";
import { isAtCap, useAgents } from "../core/team.js";
import { button } from "../parts/components.js";
import { cancelCard, setPaused } from "./cards.js";
import { requestChanges } from "./changes.js";
import { approveCard, forceCard, planCard, recordCheck, rejectCard, reviewAgain } from "./gates.js";
import { chooseAssignee } from "./moves.js";
import { releaseCard, retryCard } from "./retry.js";
import { editBudget, explainGateway, resumeAgent } from "./team.js";

/**
 * Why a card may be parked although the work that it submitted is sound.
 * @type {(ParkReason | null | undefined)[]}
 */
const MAY_ONLY_LACK_A_REVIEW = ["NO_REVIEW", "RETRIES_USED", "COOLDOWN_LIMIT", "GATE"];

/** @typedef {[text: string, act: () => unknown, needs?: Right]} Remedy */

/**
 * What a person can do about a card's wait. The last is the likeliest to help.
 * @param {Card} card
 * @returns {(Remedy | false | undefined)[]}
 */
function remediesFor(card) {
  const agent = useAgents().data?.find(({ name }) => name === card.assignee);
  /** @type {Remedy} */
  const assign = [card.assignee ? "Reassign" : "Assign", () => chooseAssignee(card)];
  /** @type {Remedy} */
  const cancel = ["Cancel card", () => cancelCard(card)];
  /** @type {Remedy | undefined} */
  const raiseBudget = agent && ["Raise budget", () => editBudget(agent)];
  /** @type {(text: string) => Remedy} */
  const retry = (text) => [text, () => retryCard(card)];
  const { reason, parkReason } = card.waiting ?? {};
  switch (reason) {
    case "APPROVAL":
      return [
        ["Reject", () => rejectCard(card), "approve"],
        ["Request changes", () => requestChanges(card)],
        ["Approve", () => approveCard(card), "approve"],
      ];
    case "PARKED": {
      // Trying again would start nothing in these three cases.
      if (useNeeds().data?.items.some(({ cardId, actions }) => cardId === card.id && actions.includes("REPLAN")))
        return [cancel, ["Plan again", () => planCard(card), "force"]];
      if (!card.assignee || (useAgents().data && agent?.seat?.id !== card.boardId)) return [cancel, assign];
      if (parkReason === "OVER_BUDGET" && agent && isAtCap(agent)) return [cancel, assign, raiseBudget];
      if (!card.gate?.revision || !MAY_ONLY_LACK_A_REVIEW.includes(parkReason)) return [cancel, assign, retry("Retry")];
      /** @type {Remedy} */
      const review = ["Review again", () => reviewAgain(card), "force"];
      return parkReason === "GATE"
        ? [cancel, assign, review, retry("Retry")]
        : [cancel, retry("Redo the work"), review];
    }
    case "WAKE_LIMIT":
      return [cancel, assign, retry("Allow more wakes")];
    case "NO_SESSION":
      return [["Release", () => releaseCard(card)]];
    case "GATEWAY":
      return needsPerson(card) ? [assign, ["Start a worker", explainGateway]] : [];
    case "OVER_BUDGET":
      return [assign, raiseBudget];
    case "COOLDOWN":
      return [assign, ["Resume agent", () => resumeAgent(card.assignee ?? "")]];
    case "CHECK":
      return [
        ["Force stage", () => forceCard(card, "DONE"), "force"],
        ["Record check", () => recordCheck(card), "check"],
      ];
    case "UNASSIGNED":
      return [assign];
    case "PLAN":
      return [["Plan", () => planCard(card)]];
    case "PAUSED":
      return [["Resume board", () => setPaused(false, card.boardId)]];
    default:
      return [];
  }
}

/** @param {Card} card */
export const remedies = (card) => remedyButtons(remediesFor(card));

/** @param {(Remedy | false | undefined)[]} offered */
export const remedyButtons = (offered) =>
  offered
    .filter((remedy) => Array.isArray(remedy))
    .map(([text, act, needs = "write"], index, all) =>
      button(text, act, { key: text, needs, class: index === all.length - 1 && "primary" }),
    );
