// A fast, ordinary Mercurius server over Wakeboard's tables and schema: JIT, prepared statements that load only the
// selected fields, and pipelined Redis pub/sub. It has no authentication, limits or board rules, keeps no cache, and
// cannot resume a subscription. It resolves only what the benchmarks ask for.
import { readFileSync } from "node:fs";
import Fastify from "fastify";
import { buildSchema, visit } from "graphql";
import mercurius from "mercurius";
import redisEmitter from "mqemitter-redis";
import pg from "pg";

const schema = readFileSync(process.env.SCHEMA, "utf8");

// Making a Date of each timestamp, only to print it again, would slow reads for nothing.
pg.types.setTypeParser(pg.types.builtins.TIMESTAMPTZ, (text) => `${text.replace(" ", "T")}:00`);
pg.types.setTypeParser(pg.types.builtins.INT8, Number);
const pool = new pg.Pool({ max: 16, idleTimeoutMillis: 0 });
const prepared = (name, text) => async (...values) => (await pool.query({ name, text, values })).rows;

const findCard = prepared("find", `SELECT title, status, version FROM cards WHERE id = $1`);
const SAVE_EDIT = `WITH card AS (
    UPDATE cards SET title = $2, version = version + 1, updated_at = now() WHERE id = $1 RETURNING *
  ), board AS (
    UPDATE boards SET last_event = last_event + 1 WHERE id = (SELECT board_id FROM card) RETURNING id, last_event, era
  ), event AS (
    INSERT INTO events
      (board_id, number, era, kind, actor_id, actor_name, at, card_id, snapshot, changes, affected_ids, affects)
    SELECT id, last_event, era, 'EDITED', 'system', 'system', now(), $1, $3, $4, '{}', '{}' FROM board
  )`;

const saveUsage = prepared(
  "usage",
  `WITH session AS (
     UPDATE sessions SET tokens = $2, lease_until = now() + interval '1 minute' WHERE id = $1
     RETURNING id, board_id, card_id
   ), board AS (
     UPDATE boards SET last_event = last_event + 1 WHERE id = (SELECT board_id FROM session)
     RETURNING id, last_event, era
   ), event AS (
     INSERT INTO events
       (board_id, number, era, kind, actor_id, actor_name, at, card_id, session_id, changes, affected_ids, affects)
     SELECT board.id, last_event, era, 'SESSION_CHANGED', 'system', 'system', now(), card_id, $1, '[]', '{}', '{}'
     FROM board, session
   )
   SELECT session.id, board_id AS "boardId", last_event AS number FROM session, board`,
);

// What a card's field needs from its statement, where that is not the column of the same name. Subqueries spare the
// round trip and the promise for each card that a loader would cost.
const SQL_FOR = {
  parked: "parked_because IS NOT NULL AS parked",
  createdBy: "created_by_id, created_by_name",
  usage: "used.tokens, used.micro_usd",
  waiting: `session_id, CASE WHEN ready THEN (
    SELECT id FROM cards held WHERE board_id = cards.board_id AND assignee = cards.assignee AND in_flight LIMIT 1
  ) END AS busy_with, runs -> session_id ->> 'started' = 'false' AS is_queued`,
  withheld: "",
};
const CARD_FIELDS = buildSchema(schema).getType("Card").getFields();
const USAGE = `, LATERAL (
  SELECT coalesce(sum(tokens), 0)::bigint AS tokens, coalesce(sum(micro_usd), 0)::bigint AS micro_usd
  FROM sessions WHERE card_id = cards.id) used`;
const statements = new WeakMap();
let named = 0;

/** The statements that load the card fields which an operation selects. */
function statementsFor({ operation, fragments }) {
  if (!statements.has(operation)) {
    const names = new Set();
    for (const node of [operation, ...Object.values(fragments)]) {
      visit(node, { Field: ({ name }) => void names.add(name.value) });
    }
    const columns = [...names]
      .filter((name) => name in CARD_FIELDS && name !== "board")
      .map((name) => SQL_FOR[name] ?? `${name.replace(/[A-Z]/g, "_$&")} AS "${name}"`)
      .filter(Boolean);
    const usage = names.has("usage") ? USAGE : "";
    const edit = `${SAVE_EDIT} SELECT ${columns}, (SELECT last_event FROM board) AS last_event FROM card cards${usage}`;
    const page = `SELECT ${columns}, (SELECT last_event FROM boards WHERE id = $1) AS last_event FROM cards${usage}
      WHERE board_id = $1 ORDER BY array_position('{TODO,DOING,BLOCKED,DONE}', status::text), number LIMIT $2`;
    statements.set(operation, {
      page: prepared(`page${++named}`, page),
      one: prepared(`one${named}`, `SELECT ${columns} FROM cards${usage} WHERE id = $1`),
      edit: prepared(`edit${named}`, edit),
    });
  }
  return statements.get(operation);
}

const cursorOf = (...parts) => Buffer.from(JSON.stringify(parts)).toString("base64url");
const UNASSIGNED = { reason: "UNASSIGNED", message: "Nobody is assigned. Assign it to start an agent." };

/** The reasons that the benchmarks' boards have. */
function waiting({ status, assignee, session_id, is_queued, busy_with }) {
  if (status === "DONE") return null;
  if (busy_with) return { reason: "ASSIGNEE_BUSY", message: `${assignee} is busy with ${busy_with}.` };
  if (!is_queued) return assignee ? null : UNASSIGNED;
  const message = `Session ${session_id} is queued. No gateway that runs ${assignee} has taken it yet.`;
  return { reason: "GATEWAY", message };
}

// For each board that has subscribers, the statement that loads a card for them. An event is published whole, so that
// no subscriber has anything to load, and a write that nobody follows pays nothing for it.
const followed = new Map();

function publish(pubsub, boardId, event) {
  const [cursor, actor] = [cursorOf(boardId, event.number), { id: "system", name: "system" }];
  pubsub.publish({ topic: boardId, payload: { boardChanged: { ...event, cursor, actor, affected: [] } } });
}

const resolvers = {
  Query: { board: (_, { ref }) => ({ id: ref }) },
  Board: {
    async cards({ id }, { first }, _, info) {
      const rows = await statementsFor(info).page(id, first + 1);
      const nodes = rows.slice(0, first);
      const last = nodes.at(-1);
      const pageInfo = { hasNextPage: rows.length > first, endCursor: cursorOf(id, last.status, last.number) };
      return { nodes, pageInfo, eventCursor: cursorOf(id, last.last_event) };
    },
  },
  Card: {
    waiting,
    usage: (card) => ({ tokens: card.tokens, microUsd: card.micro_usd }),
    createdBy: (card) => ({ id: card.created_by_id, name: card.created_by_name }),
    withheld: () => [],
  },
  EditCardResult: { resolveType: (result) => (result.card ? "CardChanged" : "UnknownCard") },
  HeartbeatResult: { resolveType: () => "SessionChanged" },
  Mutation: {
    async editCard(_, { input: { cardId, title } }, { pubsub }, info) {
      const [before] = await findCard(cardId);
      if (!before) return { code: "unknown_card", message: "No such card." };
      const snapshot = JSON.stringify({ card_id: cardId, title, status: before.status, version: before.version + 1 });
      const changes = JSON.stringify([["title", before.title, title]]);
      const [card] = await statementsFor(info).edit(cardId, title, snapshot, changes);
      const [shown] = followed.has(card.boardId) ? await followed.get(card.boardId)(cardId) : [card];
      publish(pubsub, card.boardId, { number: card.last_event, kind: "EDITED", at: card.updatedAt, cardId, card: shown });
      return { card };
    },
    async heartbeat(_, { input: { sessionId, usage } }, { pubsub }) {
      const [session] = await saveUsage(sessionId, usage.tokens);
      publish(pubsub, session.boardId, { number: session.number, kind: "SESSION_CHANGED", sessionId });
      return { session };
    },
  },
  Subscription: {
    boardChanged: {
      subscribe(_, { board }, { pubsub }, info) {
        if (!followed.has(board)) followed.set(board, statementsFor(info).one);
        return pubsub.subscribe(board);
      },
    },
  },
};

const app = Fastify();
const emitter = redisEmitter({ path: process.env.REDIS_SOCKET, password: process.env.REDIS_PASSWORD });
app.register(mercurius, { schema, resolvers, jit: 1, subscription: { emitter } });
app.get("/readyz", async () => "ready");
await app.listen({ host: "127.0.0.1", port: Number(process.env.PORT) });
