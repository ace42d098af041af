// A fast, ordinary Mercurius server over Wakeboard's tables: JIT, prepared statements and pipelined Redis pub/sub.
// It has no authentication, limits or board rules, keeps no cache, and cannot resume a subscription.
import Fastify from "fastify";
import mercurius from "mercurius";
import redisEmitter from "mqemitter-redis";
import pg from "pg";

const schema = `
  enum CardStatus { TODO DOING BLOCKED DONE }
  enum EventKind { EDITED }
  type Card {
    id: ID!  boardId: ID!  title: String!  body: String!  note: String  status: CardStatus!
    assignee: String  priority: Int!  version: Int!  updatedAt: String!
  }
  type CardConnection { nodes: [Card!]! }
  type Board { cards(first: Int): CardConnection! }
  type Event { number: Int!  kind: EventKind!  card: Card }
  input EditCardInput { cardId: ID!  title: String }
  type CardChanged { card: Card! }
  type UnknownCard { message: String! }
  union EditCardResult = CardChanged | UnknownCard
  type Query { board(ref: ID): Board }
  type Mutation { editCard(input: EditCardInput!): EditCardResult! }
  type Subscription { boardChanged(board: ID): Event! }
`;

// Making a Date of each timestamp, only to print it again, would slow reads for nothing.
pg.types.setTypeParser(pg.types.builtins.TIMESTAMPTZ, (text) => `${text.replace(" ", "T")}:00`);
const pool = new pg.Pool({ max: 16, idleTimeoutMillis: 0 });
const prepared = (name, text) => async (...values) => (await pool.query({ name, text, values })).rows;

const COLUMNS = `id, board_id AS "boardId", title, body, note, status, assignee, priority, version,
  updated_at AS "updatedAt"`;
const listCards = prepared("list", `SELECT ${COLUMNS} FROM cards WHERE board_id = $1 ORDER BY number LIMIT $2`);
const findCard = prepared("find", `SELECT ${COLUMNS} FROM cards WHERE id = $1`);
const saveEdit = prepared(
  "edit",
  `WITH card AS (
     UPDATE cards SET title = $2, version = version + 1, updated_at = now() WHERE id = $1 RETURNING ${COLUMNS}
   ), board AS (
     UPDATE boards SET last_event = last_event + 1 WHERE id = (SELECT "boardId" FROM card) RETURNING id, last_event, era
   ), event AS (
     INSERT INTO events
       (board_id, number, era, kind, actor_id, actor_name, at, card_id, snapshot, changes, affected_ids, affects)
     SELECT id, last_event, era, 'EDITED', 'system', 'system', now(), $1, $3, $4, '{}', '{}' FROM board
   )
   SELECT card.*, last_event::int AS number FROM card, board`,
);

const resolvers = {
  Query: { board: (_, { ref }) => ({ id: ref }) },
  Board: { cards: async (board, { first }) => ({ nodes: await listCards(board.id, first ?? 50) }) },
  EditCardResult: { resolveType: (result) => (result.card ? "CardChanged" : "UnknownCard") },
  Mutation: {
    async editCard(_, { input: { cardId, title } }, { pubsub }) {
      const [before] = await findCard(cardId);
      if (!before) return { message: "No such card." };
      const snapshot = JSON.stringify({ card_id: cardId, title, status: before.status, version: before.version + 1 });
      const [card] = await saveEdit(cardId, title, snapshot, JSON.stringify([["title", before.title, title]]));
      pubsub.publish({ topic: card.boardId, payload: { boardChanged: { number: card.number, kind: "EDITED", card } } });
      return { card };
    },
  },
  Subscription: { boardChanged: { subscribe: (_, { board }, { pubsub }) => pubsub.subscribe(board) } },
};

const app = Fastify();
const emitter = redisEmitter({ path: process.env.REDIS_SOCKET, password: process.env.REDIS_PASSWORD });
app.register(mercurius, { schema, resolvers, jit: 1, subscription: { emitter } });
app.get("/readyz", async () => "ready");
await app.listen({ host: "127.0.0.1", port: Number(process.env.PORT) });
