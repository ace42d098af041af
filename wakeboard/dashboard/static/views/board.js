/** @import { Card } from "../core/board.js" */
/** @import { Place } from "../core/columns.js" */
import { boardState, byUrgency, fromCards } from "../core/board.js";
import { placeOf, placesOn } from "../core/columns.js";
import { h } from "../core/dom.js";
import { count, placeName } from "../core/format.js";
import { redraw } from "../core/render.js";
import { linkTo, param } from "../core/route.js";
import { button, emptyState, page } from "../parts/components.js";
import { cardFilter, filterKey, filters, isSearching } from "../parts/filters.js";
import { icon, placeIcon } from "../parts/icons.js";
import { tile } from "../parts/tile.js";
import { boardHandlers, dropHandlers, dropTarget } from "./board-input.js";
import { lazyAction } from "./lazy.js";

/** A column draws this many cards, and as many again each time it is scrolled to its end. */
const BATCH = 25;
/** @type {Map<Place, number>} */
const drawn = new Map();

/** @type {Record<Place, string>} */
const EMPTY = {
  BACKLOG: "New cards start here",
  TODO: "Nothing is waiting to start",
  PLANNED: "Plan a card to line it up",
  DOING: "No agent is at work",
  IN_PROGRESS: "No agent is at work",
  IN_REVIEW: "Nothing to review",
  BLOCKED: "Nothing is stuck",
  DONE: "Nothing is finished yet",
};

/** @type {(a: Card, b: Card) => number} */
const newestFirst = ({ completedAt: a, number: m }, { completedAt: b, number: n }) =>
  a === b ? n - m : (a ?? "") < (b ?? "") ? 1 : -1;

const columns = fromCards((cards) => {
  const gated = Boolean(boardState().board?.gates);
  const matches = cardFilter();
  const places = placesOn(gated);
  const columns = places.map((place) => ({ place, cards: /** @type {Card[]} */ ([]), staged: 0 }));
  for (const card of cards) {
    const column = columns[places.indexOf(placeOf(card.status, card.gate?.stage, gated))];
    if (card.gate) column.staged += 1;
    if (matches(card)) column.cards.push(card);
  }
  for (const { place, cards } of columns) cards.sort(place === "DONE" ? newestFirst : byUrgency);
  return columns;
});

const archiveLink = () => h("a.archive-link", { href: linkTo("/archive") }, "Archive");

/** @param {ReturnType<typeof columns>[number]} column */
function columnView({ place, cards, staged }) {
  const { board, complete } = boardState();
  const cap =
    place === "IN_PROGRESS" ? board?.gates?.wipInProgress : place === "IN_REVIEW" ? board?.gates?.wipInReview : null;
  const limit = drawn.get(place) ?? BATCH;
  const selected = param("card");
  const drawMore = () => {
    drawn.set(place, limit + BATCH);
    redraw();
  };
  return h(
    "section.column",
    { key: place, "aria-label": placeName(place), class: dropTarget() === place && "target", ...dropHandlers(place) },
    h(
      "div.column-head",
      null,
      placeIcon(place),
      h("h2", null, placeName(place)),
      h("span.count", null, count(cards.length)),
      place === "DONE" && archiveLink(),
      typeof cap === "number" &&
        h(
          "span.badge.wip",
          { "data-tone": staged >= cap ? "warn" : "neutral", title: `Takes at most ${cap} at a time` },
          h("span.wip-word", null, "WIP "),
          `${staged}/${cap}`,
        ),
    ),
    h(
      "ul.tiles",
      {
        onscroll({ target: list }) {
          if (limit < cards.length && list.scrollHeight - list.scrollTop < 2 * list.clientHeight) drawMore();
        },
      },
      cards.slice(0, limit).map((card) => tile(card, card.id === selected)),
      cards.length > limit &&
        h("li.more", null, button(`${count(cards.length - limit)} more`, drawMore, { class: "ghost" })),
      !cards.length &&
        complete &&
        h("li.column-empty", null, isSearching() ? "Searching…" : filterKey() ? "No card matches" : EMPTY[place]),
    ),
  );
}

export function boardView() {
  const { board, cards, complete } = boardState();
  const createCard = () => lazyAction((actions) => actions.createCard());
  const newCard = () => button("New card", createCard, { class: "primary", icon: "plus", needs: "write" });
  const tools = board && [
    !complete && h("span.muted", null, "Loading…"),
    filters(),
    h(
      "div.tools",
      null,
      button(
        board.paused ? "Resume" : "Pause",
        () => lazyAction((actions) => actions.setPaused(!board.paused, board.id)),
        {
          icon: board.paused ? "play" : "pause",
          needs: "write",
        },
      ),
      newCard(),
    ),
  ];
  return page(
    "Board",
    tools,
    board?.archivedAt &&
      h(
        "p.banner",
        null,
        icon("pause"),
        "This board is archived, and starts nothing. Bring it back from the ",
        archiveLink(),
      ),
    board?.paused &&
      h("p.banner", null, icon("pause"), "This board is paused. Runs in progress go on, and no new one starts."),
    complete && !cards.size
      ? emptyState(
          "board",
          "No cards yet",
          h("p", null, "A card is a hand-over. Assign it, and the agent starts."),
          newCard(),
          archiveLink(),
        )
      : board &&
          h(
            "div.columns",
            {
              ...boardHandlers,
              class: filterKey() && "filtered",
              "aria-busy": String(!complete),
              onmount: () => drawn.clear(),
            },
            columns(filterKey()).map(columnView),
          ),
  );
}
