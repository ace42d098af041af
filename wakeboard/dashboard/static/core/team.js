import { Agents, Schedules, TeamChanged } from "../contract/index.js";
import { ask, readAll } from "./api.js";
import { useData } from "./data.js";
import { useLive } from "./live.js";

/**
 * Changes whenever that list is worth reading again.
 * @param {"agents" | "boards" | "schedules" | "sessions"} list
 */
export const useStamp = (list) => useLive(TeamChanged, {}).data?.teamChanged[list];

export const readSchedules = async () =>
  (await readAll(async (after) => (await ask(Schedules, { after })).schedules)).nodes;

/** @typedef {Awaited<ReturnType<typeof readSchedules>>[number]} Schedule */

export const useAgents = () =>
  useData(
    "agents",
    [useStamp("agents")],
    async () => (await readAll(async (after) => (await ask(Agents, { after })).agents)).nodes,
  );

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
