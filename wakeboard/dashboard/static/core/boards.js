// Every board. Only the selected one is followed; the others are read again when their cursors have moved.
/** @import { BoardCardsQueryVariables } from "../contract/index.js" */
/** @import { Card } from "./board.js" */
import { BoardCards, Boards } from "../contract/index.js";
import { ask, readAll } from "./api.js";
import { boardState } from "./board.js";
import { useData } from "./data.js";
import { isAtCap, useAgents, useStamp } from "./team.js";

/** @typedef {import("../contract/index.js").BoardsQuery["boards"]["nodes"][number]} BoardSummary */
/** @typedef {{ board: BoardSummary, stamp: string, cards: Card[] }} Scan */

/** @type {BoardSummary[]} */
const NO_BOARDS = [];

export const useBoards = () =>
  useData("boards", [useStamp("boards")], () => readAll(async (after) => (await ask(Boards, { after })).boards)).data
    ?.nodes ?? NO_BOARDS;

/** @param {BoardCardsQueryVariables} filter */
const readCards = async (filter) =>
  (await readAll(async (after) => (await ask(BoardCards, { ...filter, after })).board?.cards)).nodes;

/**
 * A card in To do can be stuck only on its assignee's budget, so the rest of that long column is left unread.
 * @param {BoardSummary} board
 * @param {string[]} capped
 */
async function mayBeStuck({ id: board, counts }, capped) {
  const cards = counts.doing + counts.blocked ? await readCards({ board, status: ["DOING", "BLOCKED"] }) : [];
  for (const assignee of counts.todo ? capped : [])
    cards.push(...(await readCards({ board, status: ["TODO"], assignee })));
  return [...new Map(cards.map((card) => [card.id, card])).values()];
}

/** Each board but the selected one, with its cards that are at work or may be stuck. Undefined until they are read. */
export function useOtherBoards() {
  const { board: selected, complete, connection } = boardState();
  const boards = useBoards();
  const agents = useAgents().data;
  if ((!complete && connection !== "failed") || boards === NO_BOARDS || !agents) return undefined;
  const capped = agents.filter(isAtCap).map(({ name }) => name);
  const { data } = useData("other boards", [boards, selected?.id], async (earlier) => {
    /** @type {Map<string, Scan>} */
    const scans = new Map();
    for (const board of boards.filter(({ id }) => id !== selected?.id)) {
      const stamp = JSON.stringify([board.cursor, capped]);
      const last = earlier?.get(board.id);
      const cards = last?.stamp === stamp ? last.cards : await mayBeStuck(board, capped);
      scans.set(board.id, { board, stamp, cards });
    }
    return scans;
  });
  return data && [...data.values()].filter(({ board }) => board.id !== selected?.id);
}

/**
 * A card of the selected board, or one that is at work or stuck on another.
 * @param {string | null} id
 * @param {string | null} boardId
 */
export const findCard = (id, boardId) =>
  boardState().cards.get(id ?? "") ??
  useOtherBoards()
    ?.find(({ board }) => board.id === boardId)
    ?.cards.find((card) => card.id === id);
