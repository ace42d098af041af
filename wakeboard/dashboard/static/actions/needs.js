// The buttons for the actions that the server offers on an item of Needs you.
/** @import { Need } from "../core/needs.js" */
/** @import { Remedy } from "./remedies.js" */
import { ReplyToCard } from "../contract/index.js";
import { useAgents } from "../core/team.js";
import { openDialog } from "../parts/dialog.js";
import { areaField } from "../parts/fields.js";
import { cancelCard, setPaused } from "./cards.js";
import { requestChanges } from "./changes.js";
import { approveCard, planCard, recordCheck, rejectCard, reviewAgain } from "./gates.js";
import { chooseAssignee } from "./moves.js";
import { remedyButtons } from "./remedies.js";
import { releaseCard, retryCard } from "./retry.js";
import { editBudget, explainGateway, resumeAgent } from "./team.js";
import { write } from "./write.js";

/** @typedef {NonNullable<Need["card"]>} NeedyCard */

/** @param {NeedyCard} card */
const reply = (card) =>
  openDialog({
    title: `Reply on #${card.number}`,
    action: "Send reply",
    draft: `reply dialog ${card.id}`,
    content: () => areaField("Reply", "body", { required: true, autofocus: true }),
    submit: ({ body }, { key }) => write(ReplyToCard, { cardId: card.id, body }, key),
  });

/** @type {(card: NeedyCard) => Remedy[]} */
const verdicts = (card) => [
  ["Approve", () => approveCard(card), "approve"],
  ["Request changes", () => requestChanges(card)],
  ["Reject", () => rejectCard(card), "approve"],
];

/**
 * An action that has no button is done on the card's own panel, or outside the dashboard.
 * @param {Need} need
 * @returns {Partial<Record<Need["actions"][number], Remedy[]>>}
 */
function remediesByAction({ kind, card, agent: name, boardId }) {
  const agent = useAgents().data?.find((each) => each.name === name);
  return {
    START_WORKER: [["Start a worker", explainGateway]],
    RESUME_AGENT: [["Resume agent", () => resumeAgent(name ?? "")]],
    RESUME_BOARD: [["Resume board", () => setPaused(false, boardId ?? "")]],
    RAISE_BUDGET: agent && [["Raise budget", () => editBudget(agent)]],
    ...(card && {
      REPLY: kind === "APPROVAL" ? [] : [["Reply", () => reply(card)]], // One of the verdicts.
      RETRY: [[kind === "WAKE_LIMIT" ? "Allow more wakes" : "Retry", () => retryCard(card)]],
      RELEASE: [["Release", () => releaseCard(card)]],
      ASSIGN: [[card.assignee ? "Reassign" : "Assign", () => chooseAssignee(card)]],
      PLAN: [["Plan", () => planCard(card)]],
      REPLAN: [["Plan again", () => planCard(card), "force"]],
      REVIEW_AGAIN: [["Review again", () => reviewAgain(card), "force"]],
      RECORD_CHECK: [["Record check", () => recordCheck(card), "check"]],
      APPROVE: verdicts(card),
      APPROVE_CHANGE: verdicts(card),
      CANCEL: [["Cancel card", () => cancelCard(card)]],
    }),
  };
}

/** @param {Need} need */
export function needButtons(need) {
  const remedies = remediesByAction(need);
  // A question has its form in the row, and no button may look likelier than answering it.
  const actions = need.kind === "QUESTION" ? [] : need.actions;
  return remedyButtons(actions.flatMap((action) => remedies[action] ?? []).reverse());
}
