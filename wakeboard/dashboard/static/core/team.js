import { Agents } from "../contract/index.js";
import { ask, readAll } from "./api.js";
import { useData } from "./data.js";
import { tick } from "./render.js";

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
