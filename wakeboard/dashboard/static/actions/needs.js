// The buttons for the actions that the server offers on an item of Needs you.
/** @import { Need } from "../core/needs.js" */
/** @import { Remedy } from "./remedies.js" */
import { AssignCard, ReplyToCard } from "../contract/index.js";
import { useAgents } from "../core/team.js";
import { openDialog } from "../parts/dialog.js";
import { areaField } from "../parts/fields.js";
import { cancelCard, setPaused } from "./cards.js";
import { approveCard, forceCard, planCard, rejectCard, reviewAgain } from "./gates.js";
import { chooseAssignee, setStatus } from "./moves.js";
import { remedyButtons } from "./remedies.js";
import { editBudget, explainGateway, resumeAgent } from "./team.js";
import { report, write } from "./write.js";

/** @param {NonNullable<Need["card"]>} card */
const reply = (card) =>
  openDialog({
    title: `Reply on #${card.number}`,
    action: "Send reply",
    draft: `reply dialog ${card.id}`,
    content: () => areaField("Reply", "body", { required: true, placeholder: card.question?.options.join(" / ") }),
    submit: ({ body }, { key }) => write(ReplyToCard, { cardId: card.id, body }, key),
  });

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
      REPLY: [["Reply", () => reply(card)]],
      RETRY: [
        [
          kind === "WAKE_LIMIT" ? "Allow more wakes" : "Retry",
          () => back(write(AssignCard, { cardId: card.id, assignee: card.assignee })),
        ],
      ],
      RELEASE: [["Release", () => back(setStatus(card, card.blockedBy.length ? "BLOCKED" : "TODO"))]],
      ASSIGN: [[card.assignee ? "Reassign" : "Assign", () => chooseAssignee(card)]],
      PLAN: [["Plan", () => planCard(card)]],
      REPLAN: [["Plan again", () => planCard(card), "force"]],
      REVIEW_AGAIN: [["Review again", () => reviewAgain(card), "force"]],
      RECORD_CHECK: [["Force stage", () => forceCard(card, "DONE"), "force"]],
      APPROVE: [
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
  return remedyButtons(need.actions.flatMap((action) => remedies[action] ?? []).reverse());
}
