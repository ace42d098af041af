// What needs a person, on every board. The server decides that.
import { NeedsYou } from "../contract/index.js";
import { ask } from "./api.js";
import { boardState } from "./board.js";
import { useData } from "./data.js";
import { tick } from "./render.js";

/** @typedef {import("../contract/index.js").NeedInfoFragment} Need */

export const useNeeds = () =>
  useData("needs you", [tick, boardState().board?.counts.blocked], async () => {
    const { needsYou } = await ask(NeedsYou, {});
    return { ...needsYou, cardIds: new Set(needsYou.items.map(({ cardId }) => cardId)) };
  });

/** @param {{ id: string }} card */
export const needsPerson = ({ id }) => useNeeds().data?.cardIds.has(id) ?? false;
