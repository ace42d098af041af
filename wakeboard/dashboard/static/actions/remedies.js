// Which waits only a person can end, and the buttons that end them.
/** @import { WaitReason } from "../contract/index.js" */
/** @import { Card } from "../core/board.js" */
import { useAgents, useStrandedAgents } from "../core/team.js";
import { button } from "../parts/components.js";
import { cancelCard, chooseAssignee, setPaused } from "./cards.js";
import { approveCard, planCard, setStatus } from "./moves.js";
import { editBudget, explainGateway, resumeAgent } from "./team.js";
import { report } from "./write.js";

/** @type {WaitReason[]} */
export const PERSONAL_WAITS = ["APPROVAL", "PARKED", "WAKE_LIMIT", "OVER_BUDGET", "NO_SESSION"];

/** @param {Card} card */
export function needsPerson({ waiting, assignee }) {
  if (waiting?.reason === "GATEWAY") return useStrandedAgents().has(assignee ?? "");
  return waiting !== null && PERSONAL_WAITS.includes(waiting.reason);
}

/** @param {Card} card */
export function remedies(card) {
  const main = { class: "primary" };
  const retry = (/** @type {string} */ text) =>
    button(text, () => report(setStatus(card, "TODO"), `#${card.number} is back in line.`), main);
  const reassign = button("Reassign", () => chooseAssignee(card));
  const cancel = button("Cancel card", () => cancelCard(card));
  switch (card.waiting?.reason) {
    case "APPROVAL":
      return [button("Reject", () => approveCard(card, false)), button("Approve", () => approveCard(card, true), main)];
    case "PARKED":
      return [cancel, reassign, retry("Retry")];
    case "WAKE_LIMIT":
      return [cancel, reassign, retry("Allow more wakes")];
    case "NO_SESSION":
      return [retry("Release")];
    case "GATEWAY":
      return needsPerson(card) ? [reassign, button("Start a worker", explainGateway, main)] : [];
    case "OVER_BUDGET": {
      const agent = useAgents().data?.find(({ name }) => name === card.assignee);
      return [reassign, agent && button("Raise budget", () => editBudget(agent), main)];
    }
    case "COOLDOWN":
      return [reassign, button("Resume agent", () => resumeAgent(card.assignee ?? ""))];
    case "UNASSIGNED":
      return [button("Assign", () => chooseAssignee(card), main)];
    case "PLAN":
      return [button("Plan", () => planCard(card), main)];
    case "PAUSED":
      return [button("Resume board", () => setPaused(false), main)];
    default:
      return [];
  }
}
