// One card in full, read again on each of its events.
import { CardByNumber, CardDetail, CardRuns } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { boardState } from "../core/board.js";
import { useData } from "../core/data.js";
import { param, setParams } from "../core/route.js";

/** The store replaces its card on every event about it. It holds no archived card, so any event may concern one. */
export const versionOf = (/** @type {string} */ id) => boardState().cards.get(id) ?? boardState().cursor;

/**
 * Only the selected board is followed, so this selects the card's own.
 * @param {string} id
 */
export function useCard(id) {
  const detail = useData(`card ${id}`, [versionOf(id)], () => ask(CardDetail, { id }));
  const { board, connection } = boardState();
  const own = detail.data?.card?.boardId;
  if (own && connection !== "connecting" && board?.id !== own && param("board") !== own) setParams({ board: own });
  return detail;
}

/** @param {string} id */
export const useRuns = (id) =>
  useData(`runs ${id}`, [versionOf(id)], () =>
    readAll(async (after) => (await ask(CardRuns, { id, after })).card?.sessions),
  ).data?.nodes;

/**
 * The id of a card that the store lacks, since it is archived. Null if there is none, and undefined until that is known.
 * @param {string} number
 */
export function useArchivedId(number) {
  const { board, complete } = boardState();
  if (!board || !complete) return undefined;
  const read = async () => (await ask(CardByNumber, { board: board.id, number: `#${number}` })).cardNamed?.id ?? null;
  const { data, error } = useData(`card number ${board.id} ${number}`, [], read);
  return error ? null : data;
}
