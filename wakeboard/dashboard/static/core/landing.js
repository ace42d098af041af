import { LandingQueues } from "../contract/index.js";
import { ask, readAll } from "./api.js";
import { fromCards } from "./board.js";
import { useData } from "./data.js";

const queuesOnBoard = fromCards((cards) =>
  [...new Set(cards.flatMap((card) => card.change?.queue ?? []))].sort().join(),
);

/** The names of the landing queues. They are read again when a card of the selected board names a new one. */
export const useQueueNames = () =>
  useData("landing queues", [queuesOnBoard()], async () => {
    const { nodes } = await readAll(async (after) => (await ask(LandingQueues, { after })).landingQueues);
    return nodes.map(({ name }) => name);
  });
