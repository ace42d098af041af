// What needs a person, on every board. The server decides that.
import { NeedsYou, NeedsYouChanged } from "../contract/index.js";
import { ask } from "./api.js";
import { useData } from "./data.js";
import { useLive } from "./live.js";

/** @typedef {import("../contract/index.js").NeedInfoFragment} Need */

/** The list as the server last sent it. After a write of this page it is read at once, so that the row goes at once. */
export function useNeeds() {
  const sent = useLive(NeedsYouChanged, {}).data;
  return useData("needs you", [sent], async (earlier) => {
    const needsYou = sent && sent !== earlier?.sent ? sent.needsYouChanged : (await ask(NeedsYou, {})).needsYou;
    return { ...needsYou, sent, cardIds: new Set(needsYou.items.map(({ cardId }) => cardId)) };
  });
}

export const needsYouCount = () => useNeeds().data?.count ?? 0;

/** @param {{ id: string }} card */
export const needsPerson = ({ id }) => useNeeds().data?.cardIds.has(id) ?? false;
