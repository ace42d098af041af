import { Agents, CardWaiting, Sessions } from "../contract/index.js";
import { ask, readAll } from "./api.js";
import { useData } from "./data.js";
import { secondsSince } from "./format.js";
import { tick } from "./render.js";

/** Every run waits a moment for its gateway. Only one that waits longer than this is a problem. */
const GATEWAY_PATIENCE_SECONDS = 15;

export const useAgents = () =>
  useData("agents", [tick], async () => (await readAll(async (after) => (await ask(Agents, { after })).agents)).nodes);

/** @typedef {NonNullable<ReturnType<typeof useAgents>["data"]>[number]} Agent */

/**
 * Spend as a share of each cap that the agent has.
 * @param {Agent} agent
 */
export const budgetShares = ({ budget, spent }) =>
  /** @type {const} */ (["microUsd", "tokens"]).flatMap((unit) => {
    const cap = budget?.[unit];
    return typeof cap === "number" ? { unit, cap, share: cap ? spent[unit] / cap : 1 } : [];
  });

/** @param {Agent} agent */
export const isAtCap = (agent) => budgetShares(agent).some(({ share }) => share >= 1);

/** The queued runs, oldest first, of each agent that could start and that no gateway has started. */
export function useStrandedAgents() {
  const agents = useAgents().data;
  const { data } = useData("stranded", [agents], async () => {
    const couldStart = agents?.filter((agent) => !agent.busy && !agent.cooldown && !isAtCap(agent));
    const idle = new Set(couldStart?.map(({ name }) => name));
    const queued = idle.size ? (await ask(Sessions, { status: ["QUEUED"], first: 200 })).sessions.nodes : [];
    const late = queued.filter((run) => idle.has(run.agent) && secondsSince(run.createdAt) > GATEWAY_PATIENCE_SECONDS);
    const stranded = Map.groupBy(late, (run) => run.agent);
    await Promise.all([...stranded].map(async ([agent, runs]) => (await areAllHeld(runs)) && stranded.delete(agent)));
    return stranded;
  });
  return data ?? NOBODY;
}

/**
 * A run that waits for a cancelled one to stop is offered to no gateway, so it does not show that one is missing.
 * @param {import("../contract/index.js").SessionInfoFragment[]} runs
 */
async function areAllHeld(runs) {
  for (const { cardId: id } of runs) {
    if (!id || (await ask(CardWaiting, { id })).card?.waiting?.reason !== "EARLIER_SESSION") return false;
  }
  return true;
}

/** @type {Map<string, import("../contract/index.js").SessionInfoFragment[]>} */
const NOBODY = new Map();
