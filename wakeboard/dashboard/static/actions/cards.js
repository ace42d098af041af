// Creating and changing cards.
/** @import { Card } from "../core/board.js" */
/** @import { CardDetailQuery } from "../contract/index.js" */
/** @import { Values } from "../parts/form.js" */
import { ApiError, CancelCard, CardDetail, ConfigureBoard, CreateCard, EditCard } from "../contract/index.js";
import { ask } from "../core/api.js";
import { boardState } from "../core/board.js";
import { h } from "../core/dom.js";
import { linkWith } from "../core/route.js";
import { useAgents } from "../core/team.js";
import { openDialog } from "../parts/dialog.js";
import { areaField, choiceField, fieldRow, joinList, splitList, textField } from "../parts/fields.js";
import { toast } from "../parts/toast.js";
import { report, write } from "./write.js";

/** @typedef {NonNullable<CardDetailQuery["card"]>} FullCard */

/** How often an edit is tried on a card that its agent keeps changing in other ways. */
const EDIT_TRIES = 3;

/** @param {string} id */
export async function readCard(id) {
  const { card } = await ask(CardDetail, { id });
  if (!card) throw new Error("That card no longer exists.");
  return card;
}

/**
 * Pairs of value and text for choosing among the agents that can work on a card's board.
 * @param {Card} [card] Its assignee is offered whatever has become of it. Omitted: a new card of the selected board.
 */
export function agentOptions(card) {
  const { id, gates } = boardState().board ?? {};
  const board = card?.boardId ?? id;
  const reviewers = (board === id && (!card || card.gate) && gates?.reviewers) || [];
  // A gated card needs two reviewers besides its worker.
  const mustReview = (/** @type {string} */ name) => reviewers.length <= 2 && reviewers.includes(name);
  const seated = useAgents().data?.filter(({ name, seat }) => seat?.id === board && !mustReview(name)) ?? [];
  const names = new Set([...seated.map(({ name }) => name), ...(card?.assignee ? [card.assignee] : [])]);
  return [...names].map((name) => [name, name]);
}

/** @param {Card} [card] */
export const assigneeField = (card) =>
  choiceField("Assignee", "assignee", [["", "Unassigned"], ...agentOptions(card)], card?.assignee);

/**
 * The form's text for a card, or for a new one.
 * @param {FullCard} [card]
 */
function formValues(card) {
  const { cards } = boardState();
  return {
    // As a form gives them back, so that a field that nobody touched does not count as changed.
    title: card?.title.replace(/[\r\n]/g, "") ?? "",
    body: card?.body.replace(/\r\n?/g, "\n") ?? "",
    priority: String(card?.priority ?? 0),
    labels: joinList(card?.labels ?? []),
    blockers: card?.blockers.map((id) => (cards.has(id) ? `#${cards.get(id)?.number}` : id)).join(", ") ?? "",
  };
}

/**
 * The API's input for those fields that are given.
 * @param {Partial<Values>} values
 */
const cardInput = ({ title, body, priority, labels, blockers }) => ({
  title,
  body,
  priority: priority === undefined ? undefined : Number(priority),
  labels: labels === undefined ? undefined : splitList(labels),
  blockedBy: blockers === undefined ? undefined : blockerIds(blockers),
});

/**
 * @param {ReturnType<typeof formValues>} values
 * @param {import("../core/dom.js").Child} [assignee]
 */
const cardFields = (values, assignee) => [
  textField("Title", "title", { value: values.title, required: true, placeholder: "What needs doing?" }),
  areaField("Brief", "body", { value: values.body, rows: 6, placeholder: "Everything the agent needs to start." }),
  fieldRow(
    assignee,
    textField("Priority", "priority", { type: "number", value: values.priority, title: "Highest goes first" }),
  ),
  fieldRow(
    textField("Labels", "labels", { value: values.labels, placeholder: "docs, launch" }),
    textField("Waits on", "blockers", { value: values.blockers, placeholder: "#12, #14" }),
  ),
];

/** @param {string} text Card numbers or ids. */
function blockerIds(text) {
  const ids = new Map([...boardState().cards.values()].map((card) => [String(card.number), card.id]));
  return splitList(text.replace(/[\s#]+/g, ",")).map((name) => {
    const id = name.startsWith("crd_") ? name : ids.get(name);
    if (!id) throw new Error(`This board has no card #${name}. Under “Waits on”, list card numbers such as #12, #14.`);
    return id;
  });
}

/**
 * An earlier try may have made the card, with only its answer lost. That card then gets the form's amendments.
 * @param {string | undefined} board
 * @param {Values} values
 * @param {string} key
 * @returns {Promise<Card>}
 */
async function createOnce(board, values, key) {
  const input = { ...cardInput(values), title: values.title };
  const assignee = values.assignee || null;
  const { card, created } = await write(CreateCard, { ...input, assignee, board, key });
  if (created) return card;
  // A draft whose title and brief have both been typed over is another card, which must not replace the first.
  const { title, body } = formValues(await readCard(card.id));
  if (title !== values.title.trim() && !(body && body === values.body)) return createOnce(board, values, `${key}+`);
  return (await write(EditCard, { ...input, cardId: card.id, ...(assignee !== card.assignee && { assignee }) })).card;
}

export function createCard() {
  const board = boardState().board?.id;
  openDialog({
    title: "New card",
    action: "Create card",
    draft: `new card ${board}`,
    content: () => cardFields(formValues(), assigneeField()),
    async submit(values, { key }) {
      const card = await createOnce(board, values, key);
      const open = () => (location.hash = linkWith({ card: card.id }));
      toast(`Created #${card.number}.`, "good", { text: "Open it", act: open });
    },
  });
}

/** @param {string} id */
export const editCard = (id) => report(readCard(id).then(openEditor));

/** @param {FullCard} card */
function openEditor(card) {
  openDialog({
    title: `Edit #${card.number}`,
    action: "Save",
    draft: `edit ${card.id}`,
    content: () => cardFields(formValues(card)),
    async submit(_, { changesTo }) {
      for (let tries = 1; ; tries++) {
        const present = await readCard(card.id);
        const changes = changesTo(formValues(present));
        if (!Object.keys(changes).length) return;
        try {
          return await write(EditCard, { ...cardInput(changes), cardId: card.id, expectedVersion: present.version });
        } catch (error) {
          if (!(error instanceof ApiError && error.code === "version_conflict") || tries === EDIT_TRIES) throw error;
        }
      }
    },
  });
}

/** @param {Card} card */
export const cancelCard = (card) =>
  openDialog({
    title: `Cancel #${card.number}`,
    action: "Cancel card",
    danger: true,
    draft: `cancel ${card.id}`,
    content: () => [
      h("p.muted", null, "Its run is stopped, and cards that wait on it are parked."),
      areaField("Reason", "reason", { required: true }),
    ],
    submit: ({ reason }) => write(CancelCard, { cardId: card.id, reason }),
  });

/** @type {(paused: boolean, board: string) => Promise<unknown>} */
export const setPaused = (paused, board) => report(write(ConfigureBoard, { board, paused }));
