// The buttons for the actions that the server offers on an item of Needs you.
/** @import { Need } from "../core/needs.js" */
/** @import { Remedy } from "./remedies.js" */
import { AssignCard, ReplyToCard } from "../contract/index.js";
import { useAgents } from "../core/team.js";
import { inPlainWords } from "../core/wording.js";
import { openDialog } from "../parts/dialog.js";
import { areaField } from "../parts/fields.js";
import { cancelCard, setPaused } from "./cards.js";
import { requestChanges } from "./changes.js";
import { approveCard, forceCard, planCard, rejectCard, reviewAgain } from "./gates.js";
import { chooseAssignee, setStatus } from "./moves.js";
import { remedyButtons } from "./remedies.js";
import { editBudget, explainGateway, resumeAgent } from "./team.js";
import { report, write } from "./write.js";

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

/**
 * Gives a card to its agent again. Returns why that does not start it, if it does not.
 * @param {NeedyCard} card
 */
export async function retry({ id, assignee }) {
  const { waiting } = (await write(AssignCard, { cardId: id, assignee })).card;
  const inLine = !waiting || ["GATEWAY", "ASSIGNEE_BUSY"].includes(waiting.reason);
  return inLine ? undefined : inPlainWords(waiting.message);
}

/** @param {NeedyCard} card */
const retryOne = (card) =>
  report(retry(card), (why) => `#${card.number} ${why ? `cannot start yet. ${why}` : "is back in line."}`);

/**
 * An action that has no button is done on the card's own panel, or outside the dashboard.
 * @param {Need} need
 * @returns {Partial<Record<Need["actions"][number], Remedy[]>>}
 */
function remediesByAction({ kind, card, agent: name, boardId }) {
  const agent = useAgents().data?.find((each) => each.name === name);
  const back = (/** @type {Promise<unknown>} */ written) => report(written, `#${card?.number} is back in line.`);
  return {
    START_WORKER: [["Start a worker", explainGateway]],
    RESUME_AGENT: [["Resume agent", () => resumeAgent(name ?? "")]],
    RESUME_BOARD: [["Resume board", () => setPaused(false, boardId ?? "")]],
    RAISE_BUDGET: agent && [["Raise budget", () => editBudget(agent)]],
    ...(card && {
      REPLY: [kind === "APPROVAL" ? ["Request changes", () => requestChanges(card)] : ["Reply", () => reply(card)]],
      RETRY: [[kind === "WAKE_LIMIT" ? "Allow more wakes" : "Retry", () => retryOne(card)]],
      RELEASE: [["Release", () => back(setStatus(card, card.blockedBy.length ? "BLOCKED" : "TODO"))]],
      ASSIGN: [[card.assignee ? "Reassign" : "Assign", () => chooseAssignee(card)]],
      PLAN: [["Plan", () => planCard(card)]],
      REPLAN: [["Plan again", () => planCard(card), "force"]],
      REVIEW_AGAIN: [["Review again", () => reviewAgain(card), "force"]],
      // Recording a check needs checks:write, which a sign-in link does not give.
      RECORD_CHECK: [["Force stage", () => forceCard(card, "DONE"), "force"]],
      APPROVE: [
        ["Approve", () => approveCard(card), "approve"],
        ["Reject", () => rejectCard(card), "approve"],
      ],
      APPROVE_CHANGE: [
        ["Approve", () => approveCard(card), "approve"],
        ["Reject", () => rejectCard(card), "approve"],
      ],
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
