/** @import { BoardCardFragment, BoardChangedSubscription, BoardInfoFragment, CardStatus } from "./operations.js" */
/** @import { Client } from "./request.js" */
import { BoardCards, BoardChanged, BoardHead, BoardOpening } from "./operations.js";
import { ApiError, request, toError } from "./request.js";

/**
 * @typedef {BoardChangedSubscription["boardChanged"]} BoardEvent
 * @typedef {Map<CardStatus, string | null>} Unread The columns that have more pages, and where each goes on.
 *
 * @typedef {object} BoardState
 * @property {"connecting" | "live" | "reconnecting" | "failed"} connection `failed` is final: see `error`.
 * @property {BoardInfoFragment | null} board Its `counts` are as of the last load or reconnect.
 * @property {ReadonlyMap<string, BoardCardFragment>} cards By id, without archived ones. The map is reused; a changed card is a new object.
 * @property {boolean} complete Whether every page of cards has arrived.
 * @property {string | null} cursor Where the store would resume.
 * @property {Error | null} error Why the store is not live.
 */

/** @type {CardStatus[]} */
const OPEN = ["DOING", "TODO", "BLOCKED"];
/** @type {CardStatus[]} */
const ALL = [...OPEN, "DONE"];
const MOST_AFFECTED = 50;
const RELOAD_REST_MS = 1000;

/** The reference names no board that the caller can see. */
export class NoBoardError extends Error {}

/**
 * Loads a board and keeps it current, through any number of disconnects.
 * @param {Client} client
 * @param {object} [options]
 * @param {string} [options.board] A brd_ id or its owner's agt_ id. Omitted: the caller's own board.
 * @param {(event: BoardEvent) => void} [options.onEvent] Hears each event once, in order.
 * @param {(attempt: number) => number} [options.retryDelay] Milliseconds to wait after the nth failure in a row.
 */
export function createBoardStore(client, { board: ref, onEvent, retryDelay = backOff } = {}) {
  /** @type {Map<string, BoardCardFragment>} */
  const cards = new Map();
  /** @type {Set<() => void>} */
  const listeners = new Set();
  /** @type {BoardState} */
  let state = { connection: "connecting", board: null, cards, complete: false, cursor: null, error: null };
  /** Cards that an event has delivered during the present load. A page may be older, so it must not replace them. */
  const delivered = new Set();
  let needsLoad = true;
  let loading = false;
  let lastNumber = 0;
  let failures = 0;
  /** One connection's life. Aborting it stops the subscription and voids every answer still on its way. */
  let attempt = new AbortController();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  let retry;

  /** @param {Partial<BoardState>} changes */
  function update(changes) {
    state = { ...state, ...changes };
    for (const listener of listeners) listener();
  }

  async function connect() {
    const { signal } = (attempt = new AbortController());
    loading = false;
    try {
      const { board, cursor, rest } = await (state.cursor === null ? open(signal) : resume(signal));
      signal.throwIfAborted();
      update({ board, cursor, connection: "live", error: null });
      follow(board.id, signal);
      await load(signal, rest);
    } catch (error) {
      fail(error, signal);
    }
  }

  /**
   * Takes the top of every column along with the board, so that a large one shows after a single round trip.
   * @param {AbortSignal} signal
   */
  async function open(signal) {
    const answer = await request(client, BoardOpening, { board: state.board?.id ?? ref });
    signal.throwIfAborted();
    if (!answer.board) throw new NoBoardError("There is no such board.");
    const { DOING, TODO, BLOCKED, DONE, ...board } = answer.board;
    /** @type {Unread} */
    const rest = new Map();
    for (const status of ALL) {
      const { nodes, pageInfo } = answer.board[status];
      for (const card of nodes) cards.set(card.id, card);
      if (pageInfo.hasNextPage) rest.set(status, pageInfo.endCursor);
    }
    return { board, cursor: TODO.eventCursor, rest };
  }

  /** @param {AbortSignal} signal */
  async function resume(signal) {
    return { board: await readHead(signal), cursor: state.cursor, rest: undefined };
  }

  /** @param {AbortSignal} signal */
  async function readHead(signal) {
    const answer = await request(client, BoardHead, { board: state.board?.id ?? ref });
    signal.throwIfAborted();
    if (!answer.board) throw new NoBoardError("There is no such board.");
    return answer.board;
  }

  /**
   * Reads every card for as long as a load is due. Whatever changes meanwhile comes as an event.
   * @param {AbortSignal} signal
   * @param {Unread} [rest] What is left of a load that has begun.
   */
  async function load(signal, rest) {
    if (loading) return;
    loading = true;
    while (needsLoad) {
      needsLoad = false;
      delivered.clear();
      // A done card waits for nothing, so no event affects it without naming it, and one load of those is enough.
      rest ??= new Map((state.complete ? OPEN : ALL).map((status) => [status, null]));
      for (let [status, after] of rest) {
        do after = await loadPage(status, after, signal);
        while (after);
      }
      rest = undefined;
      signal.throwIfAborted();
      if (!state.complete) update({ complete: true });
      if (needsLoad) await new Promise((resolve) => setTimeout(resolve, RELOAD_REST_MS));
      signal.throwIfAborted();
    }
    loading = false;
  }

  /**
   * @param {CardStatus} status
   * @param {string | null} after
   * @param {AbortSignal} signal
   * @returns {Promise<string | null>} The next page's cursor, if there is one.
   */
  async function loadPage(status, after, signal) {
    const { board } = await request(client, BoardCards, { board: state.board?.id, status: [status], after });
    signal.throwIfAborted();
    if (!board) throw new NoBoardError("There is no such board.");
    for (const card of board.cards.nodes) if (!delivered.has(card.id)) cards.set(card.id, card);
    update({});
    return board.cards.pageInfo.hasNextPage ? board.cards.pageInfo.endCursor : null;
  }

  /**
   * @param {string} board
   * @param {AbortSignal} signal
   */
  function follow(board, signal) {
    const since = Date.now();
    const variables = {
      board,
      affected: MOST_AFFECTED,
      // graphql-ws sends these variables again when it reconnects by itself. A getter gives it the newest cursor.
      get after() {
        return state.cursor;
      },
    };
    const dropped = (/** @type {unknown} */ failure) => {
      if (Date.now() - since > 5000) failures = 0;
      fail(failure, signal);
    };
    const stop = client.subscribe(
      { query: BoardChanged, variables },
      {
        next: ({ data, errors }) => (errors?.length ? dropped(errors) : apply(data.boardChanged, signal)),
        error: dropped,
        complete: () => dropped(new Error("The server ended the subscription.")),
      },
    );
    if (signal.aborted) stop();
    else signal.addEventListener("abort", stop);
  }

  /**
   * @param {BoardEvent} event
   * @param {AbortSignal} signal
   */
  function apply(event, signal) {
    if (signal.aborted || event.number <= lastNumber) return;
    lastNumber = event.number;
    failures = 0;
    for (const card of event.card ? [event.card, ...event.affected] : event.affected) {
      if (card.archivedAt) cards.delete(card.id);
      else cards.set(card.id, card);
      if (loading) delivered.add(card.id);
    }
    // Pausing a large board, say, changes more cards than one event carries.
    if (event.affected.length === MOST_AFFECTED) {
      needsLoad = true;
      load(signal).catch((error) => fail(error, signal));
    }
    if (event.kind === "BOARD_CHANGED") {
      readHead(signal).then(
        (board) => update({ board }),
        (error) => fail(error, signal),
      );
    }
    update({ cursor: event.cursor });
    onEvent?.(event);
  }

  /**
   * @param {unknown} failure
   * @param {AbortSignal} signal
   */
  function fail(failure, signal) {
    if (signal.aborted) return;
    attempt.abort();
    const error = toError(failure);
    const code = error instanceof ApiError ? error.code : undefined;
    if (error instanceof NoBoardError || code === "UNAUTHENTICATED" || code === "FORBIDDEN") {
      return update({ connection: "failed", error });
    }
    needsLoad ||= loading;
    if (code === "BAD_USER_INPUT") {
      // The cursor is not in the server's history, as after the restore of a backup. Nothing held can be trusted.
      cards.clear();
      lastNumber = 0;
      needsLoad = true;
      state = { ...state, cursor: null, complete: false };
    }
    retry = setTimeout(connect, retryDelay(++failures));
    update({ connection: "reconnecting", error });
  }

  connect();
  return {
    /** The present state: a new object after each change, as React's `useSyncExternalStore` expects. */
    getState: () => state,
    /**
     * Calls `listener` after each change, until the returned function is called.
     * @param {() => void} listener
     */
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    close() {
      clearTimeout(retry);
      attempt.abort();
    },
  };
}

/** Up to 3 s, with jitter so that a restarted server is not met by every client at once. @param {number} attempt */
function backOff(attempt) {
  return Math.min(3000, 100 * 2 ** attempt) * (0.5 + Math.random() / 2);
}
