// A card as it stands in a column.
/** @import { Card } from "../core/board.js" */
import { needsPerson } from "../core/needs.js";
import { boardState } from "../core/board.js";
import { h } from "../core/dom.js";
import { WAIT_LABELS, cost } from "../core/format.js";
import { useLatestLine } from "../core/output.js";
import { linkWith, route } from "../core/route.js";
import { inPlainWords } from "../core/wording.js";
import { badge, label, person, priority } from "./components.js";
import { icon } from "./icons.js";

const MOST_LABELS = 3;

/** @param {Card} card */
function waitText({ waiting, blockedBy }) {
  if (waiting?.reason !== "BLOCKERS") return waiting && WAIT_LABELS[waiting.reason];
  const numbers = blockedBy.map((id) => boardState().cards.get(id)?.number);
  return numbers.includes(undefined) ? WAIT_LABELS.BLOCKERS : `Waits on #${numbers.join(", #")}`;
}

/** @param {Card} card */
function activity(card) {
  if (!card.waiting)
    return (
      card.status === "DOING" &&
      h(
        "div.tile-state.working",
        null,
        h("span.pulse"),
        card.gate?.stage === "IN_REVIEW" ? "Being reviewed" : "Working",
      )
    );
  const urgent = needsPerson(card);
  return h(
    "div.tile-state",
    { class: urgent && "urgent", title: inPlainWords(card.waiting.message) },
    icon(urgent ? "alert" : "clock"),
    h("span.clip", null, waitText(card)),
  );
}

/** A run can be at work before it has claimed its card. */
const latestLine = (/** @type {Card} */ { id, status, waiting }) =>
  status !== "DONE" && (!waiting || waiting.reason === "REVIEW") ? useLatestLine(id) : undefined;

/** @type {WeakMap<Card, { context: string, view: ReturnType<typeof drawTile> }>} */
const drawn = new WeakMap();

/**
 * The same view for as long as nothing in it has changed, so that an event costs one tile and not a boardful.
 * @param {Card} card
 * @param {boolean} selected
 */
export function tile(card, selected) {
  const context = [
    route().hash,
    selected,
    waitText(card),
    needsPerson(card),
    boardState().complete,
    latestLine(card),
  ].join();
  let last = drawn.get(card);
  if (last?.context !== context) drawn.set(card, (last = { context, view: drawTile(card, selected) }));
  return last.view;
}

/**
 * @param {Card} card
 * @param {boolean} selected
 */
function drawTile(card, selected) {
  const risk = card.gate?.risk;
  const chips = [
    priority(card.priority),
    (risk === "HIGH" || risk === "CRITICAL") && badge(risk === "HIGH" ? "High risk" : "Critical", "bad"),
    card.outcome === "CANCELLED" && badge("Cancelled"),
    ...card.labels.slice(0, MOST_LABELS).map(label),
    card.labels.length > MOST_LABELS && h("span.chip", null, `+${card.labels.length - MOST_LABELS}`),
  ];
  const spent = cost(card.usage);
  const state = activity(card);
  const line = latestLine(card);
  return h(
    "li",
    { key: card.id },
    h(
      "a.tile",
      { id: card.id, href: linkWith({ card: card.id }), draggable: "true", "aria-current": selected && "true" },
      h(
        "div.tile-head",
        null,
        h("span.number", null, `#${card.number}`),
        spent && h("span.cost", null, spent),
        card.assignee && person(card.assignee),
      ),
      h("div.tile-title", null, card.title),
      chips.some(Boolean) && h("div.chips", null, chips),
      state,
      line && h("div.latest-line.clip", null, line),
    ),
  );
}
