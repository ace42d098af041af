/** @import { Card } from "../core/board.js" */
import { PERSONAL_WAITS, remedies } from "../actions/remedies.js";
import { explainGateway } from "../actions/team.js";
import { inPlainWords } from "../core/wording.js";
import { BlockedCardNotes } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { useData } from "../core/data.js";
import { boardState, byUrgency, fromCards } from "../core/board.js";
import { useOtherBoards } from "../core/boards.js";
import { h } from "../core/dom.js";
import { count, duration, plural, secondsSince } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { useStrandedAgents } from "../core/team.js";
import {
  avatar,
  button,
  cardLink,
  cardLinkById,
  emptyState,
  page,
  person,
  section,
  sheet,
  time,
} from "../parts/components.js";

const MOST_ROWS = 50;

/** @type {Record<string, string>} */
const HEADINGS = {
  APPROVAL: "Approvals",
  PARKED: "Parked",
  WAKE_LIMIT: "Wake limit reached",
  OVER_BUDGET: "Over budget",
  NO_SESSION: "In progress with no run",
};

/** @param {Card} card */
const isStuck = ({ waiting }) => waiting !== null && PERSONAL_WAITS.includes(waiting.reason);

const stuckHere = fromCards((cards) => cards.filter(isStuck).sort(byUrgency));

const stuckElsewhere = () =>
  useOtherBoards()?.map(({ board, cards }) => ({ board, cards: cards.filter(isStuck).sort(byUrgency) }));

export const needsYouCount = () =>
  (stuckElsewhere() ?? []).reduce((sum, { cards }) => sum + cards.length, stuckHere().length) +
  useStrandedAgents().size;

/** @param {[agent: string, queued: import("../contract/index.js").SessionInfoFragment[]]} stranded */
function strandedRow([agent, queued]) {
  const [oldest] = queued;
  const why = `${plural(queued.length, "run")} queued for ${duration(secondsSince(oldest.createdAt))}, and no gateway has started this agent.`;
  return h(
    "li.row.need",
    { key: agent },
    h(
      "div.row-main",
      null,
      h("strong.card-link", null, avatar(agent), agent),
      h("p.need-why", null, why),
      oldest.cardId && h("div.meta", null, cardLinkById(oldest.cardId, oldest.boardId)),
    ),
    h("div.tools", null, button("Start a worker", explainGateway, { class: "primary" })),
  );
}

/**
 * @param {string | undefined} board
 * @param {Card[]} cards
 */
function useNotes(board, cards) {
  if (!cards.some((card) => card.status === "BLOCKED")) return undefined;
  return useData(`blocked notes ${board}`, [cards.map((card) => `${card.number}.${card.version}`).join()], async () => {
    const { nodes } = await readAll(async (after) => (await ask(BlockedCardNotes, { board, after })).board?.cards);
    return new Map(nodes.map(({ id, note }) => [id, note]));
  }).data;
}

/**
 * @param {object} stuck
 * @param {Card} stuck.card
 * @param {string | null} [stuck.note]
 * @param {import("../core/boards.js").BoardSummary} [stuck.board] Its board, unless that is the selected one.
 */
const row = ({ card, note, board }) =>
  h(
    "li.row.need",
    { key: card.id },
    h(
      "div.row-main",
      null,
      cardLink(card, board?.id),
      h("p.need-why", null, inPlainWords(card.waiting?.message ?? "")),
      note && h("p.need-why.card-note", null, note),
      h(
        "div.meta",
        null,
        card.assignee && person(card.assignee),
        time(card.updatedAt),
        board &&
          h("a", { href: linkTo("/board", { board: board.id, card: card.id }) }, `On ${board.owner.name}’s board`),
      ),
    ),
    h("div.tools", null, remedies(card)),
  );

export function needsYouView() {
  const elsewhere = stuckElsewhere();
  const stranded = [...useStrandedAgents()];
  if (!needsYouCount()) {
    const help = h(
      "p",
      null,
      "Parked cards, approvals and wake limits from every board show up here, and so do agents with no gateway.",
    );
    return page("Needs you", null, elsewhere && emptyState("check", "Nothing needs you", help));
  }
  const stuck = [{ board: undefined, cards: stuckHere() }, ...(elsewhere ?? [])].flatMap(({ board, cards }) => {
    const notes = useNotes((board ?? boardState().board)?.id, cards);
    return cards.map((card) => ({ card, board, note: notes?.get(card.id) }));
  });
  const groups = PERSONAL_WAITS.map((reason) => {
    const group = stuck.filter(({ card }) => card.waiting?.reason === reason);
    return (
      group.length > 0 &&
      section(
        HEADINGS[reason],
        h("span.count", null, count(group.length)),
        h("ul.rows", null, group.slice(0, MOST_ROWS).map(row)),
        group.length > MOST_ROWS &&
          h("p.muted", null, `${count(group.length - MOST_ROWS)} more follow as you clear these.`),
      )
    );
  });
  const gateways =
    stranded.length > 0 &&
    section(
      "Agents with no gateway",
      h("span.count", null, count(stranded.length)),
      h("ul.rows", null, stranded.map(strandedRow)),
    );
  return page("Needs you", null, sheet(groups, gateways));
}
