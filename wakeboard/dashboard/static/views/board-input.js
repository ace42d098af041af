// Moving about the board, and moving its cards, by keyboard and by drag.
/** @import { Place } from "../core/columns.js" */
/** @import { Props } from "../core/dom.js" */
import { boardState } from "../core/board.js";
import { placeOf, placesOn } from "../core/columns.js";
import { redraw } from "../core/render.js";
import { lazyAction } from "./lazy.js";

const CARD_TYPE = "application/x-wakeboard-card";

/** @type {Place | undefined} */
let target;

export const dropTarget = () => target;

/** @param {Place | undefined} place */
function aimAt(place) {
  if (target === place) return;
  target = place;
  redraw();
}

/**
 * @param {string} id
 * @param {(places: Place[], from: Place) => Place | undefined} choose
 */
export function move(id, choose) {
  const { board, cards } = boardState();
  const card = cards.get(id);
  if (!card) return;
  const gated = Boolean(board?.gates);
  const from = placeOf(card.status, card.gate?.stage, gated);
  const to = choose(placesOn(gated), from);
  if (to && to !== from) lazyAction((actions) => actions.moveCard(card, to));
}

/**
 * @param {Place} place
 * @returns {Props}
 */
export const dropHandlers = (place) => ({
  ondragover(event) {
    if (!event.dataTransfer.types.includes(CARD_TYPE)) return;
    event.preventDefault();
    event.dataTransfer.dropEffect = "move";
    aimAt(place);
  },
  ondrop(event) {
    event.preventDefault();
    move(event.dataTransfer.getData(CARD_TYPE), () => place);
    aimAt(undefined);
  },
  ondragleave: (event) => event.currentTarget.contains(event.relatedTarget) || aimAt(undefined),
});

/**
 * The tile some columns to the side or some rows down, passing over empty columns.
 * @param {Element} tile
 * @param {number} across
 * @param {number} down
 */
function neighbour(tile, across, down) {
  const columns = [...document.querySelectorAll(".tiles")]
    .map((list) => [...list.querySelectorAll("a")])
    .filter((tiles) => tiles.length);
  const column = columns.findIndex((tiles) => tiles.some((other) => other === tile));
  const row = columns[column].findIndex((other) => other === tile);
  const tiles = columns[column + across] ?? [];
  return tiles[Math.min(row + down, tiles.length - 1)];
}

/** @type {Record<string, [across: number, down: number]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** @type {Props} */
export const boardHandlers = {
  ondragstart(event) {
    event.dataTransfer.setData(CARD_TYPE, event.target.id);
    event.dataTransfer.effectAllowed = "move";
  },
  onkeydown(event) {
    const [across, down] = ARROWS[event.key] ?? [0, 0];
    if (!(across || down) || !event.target.matches(".tile") || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    if (!across || !event.shiftKey) neighbour(event.target, across, down)?.focus();
    else if (!event.repeat) move(event.target.id, (places, from) => places[places.indexOf(from) + across]);
  },
};
