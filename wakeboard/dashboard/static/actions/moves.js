// Putting a card in another column, or in other hands. The server decides whether it may go.
/** @import { CardStatus } from "../contract/index.js" */
/** @import { Card } from "../core/board.js" */
/** @import { Place } from "../core/columns.js" */
import { AssignCard, EditCard, UpdateCard } from "../contract/index.js";
import { STATUS_OF_PLACE, placesOn } from "../core/columns.js";
import { h } from "../core/dom.js";
import { placeName } from "../core/format.js";
import { button } from "../parts/components.js";
import { openDialog } from "../parts/dialog.js";
import { areaField, choiceField } from "../parts/fields.js";
import { toast } from "../parts/toast.js";
import { assigneeField } from "./cards.js";
import { forceCard, planCard } from "./gates.js";
import { report, write } from "./write.js";

/** @param {Card} card */
const placeOfCard = (card) => card.gate?.stage ?? card.status;

/**
 * @param {Card} card
 * @param {Place} place
 */
export function moveCard(card, place) {
  const stage = card.gate?.stage;
  const status = STATUS_OF_PLACE[place];
  if (place === placeOfCard(card)) return;
  if (stage === "BACKLOG" && place === "PLANNED") return planCard(card);
  if (stage === "DONE") return toast(`#${card.number} has passed its gates, and cannot be reopened.`, "bad");
  if (place === "BACKLOG" || place === "IN_REVIEW") {
    if (stage) return forceCard(card, place);
    return toast(`#${card.number} is not a gated card, so it has no ${placeName(place)} stage.`, "bad");
  }
  if (status === "BLOCKED") return moveWithNote(card, status, "Block", "Why is it blocked?");
  if (card.status === "DONE") return reopenCard(card, status);
  if (status === "DONE" && !stage) return moveWithNote(card, status, "Finish", "What was the result?");
  return report(setStatus(card, status), `Moved #${card.number} to ${placeName(place)}.`);
}

/**
 * The guarded update. Only an edit reopens a done card.
 * @param {Card} card
 * @param {CardStatus} status
 * @param {string} [note]
 */
export function setStatus(card, status, note) {
  const input = { cardId: card.id, status, note };
  return card.status === "DONE" ? write(EditCard, input) : write(UpdateCard, input);
}

/**
 * @param {Card} card
 * @param {CardStatus} status
 * @param {string} verb
 * @param {string} placeholder
 */
const moveWithNote = (card, status, verb, placeholder) =>
  openDialog({
    title: `${verb} #${card.number}`,
    action: `${verb} card`,
    draft: `${verb} ${card.id}`,
    // Left empty, the card's last note would become its result, and that may say why it was once blocked.
    content: () => areaField("Note", "note", { placeholder, required: status === "DONE" }),
    submit: ({ note }) => setStatus(card, status, note || undefined),
  });

/**
 * @param {Card} card
 * @param {CardStatus} status
 */
const reopenCard = (card, status) =>
  openDialog({
    title: `Reopen #${card.number}`,
    action: "Reopen card",
    content: () => [
      status === "TODO" && h("p.muted", null, "The agent that you choose starts on it."),
      assigneeField(card),
    ],
    submit: ({ assignee }) => write(EditCard, { cardId: card.id, status, assignee: assignee || null }),
  });

/** @param {Card} card */
export function chooseAssignee(card) {
  if (card.status === "DONE") return moveCard(card, "TODO");
  const isHeld = card.status === "DOING" && card.assignee && !card.waiting;
  openDialog({
    title: `Assign #${card.number}`,
    action: "Assign",
    content: () => [
      isHeld && h("p.muted", null, `${card.assignee} is at work on it. Choosing another agent stops that run.`),
      assigneeField(card),
    ],
    submit: ({ assignee }) => write(AssignCard, { cardId: card.id, assignee: assignee || null }),
  });
}

/** @param {Card} card */
function chooseStatus(card) {
  const places = placesOn(Boolean(card.gate)).map((place) => [place, placeName(place)]);
  openDialog({
    title: `Move #${card.number}`,
    action: "Move card",
    content: () => choiceField("Status", "place", places, placeOfCard(card)),
    submit: async ({ place }) => moveCard(card, /** @type {Place} */ (place)),
  });
}

/** @type {(name: string, value: string, change: () => unknown) => import("../core/dom.js").View} */
const valueButton = (name, value, change) =>
  button(value, change, { class: "ghost value", needs: "write", "aria-label": `${name}: ${value}`, icon: "edit" });

/** @param {Card} card */
export const statusButton = (card) => valueButton("Status", placeName(placeOfCard(card)), () => chooseStatus(card));

/** @param {Card} card */
export const assigneeButton = (card) =>
  valueButton("Assignee", card.assignee ?? "Unassigned", () => chooseAssignee(card));
