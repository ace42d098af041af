// Putting cards back in line: one, or many at once, such as after a night in which a service was down.
/** @import { Card } from "../core/board.js" */
/** @import { Need } from "../core/needs.js" */
import { AssignCard, NeedsYou } from "../contract/index.js";
import { ask } from "../core/api.js";
import { h } from "../core/dom.js";
import { count, plural } from "../core/format.js";
import { explain, inPlainWords } from "../core/wording.js";
import { button } from "../parts/components.js";
import { openDialog } from "../parts/dialog.js";
import { toast } from "../parts/toast.js";
import { setStatus } from "./moves.js";
import { fireSchedule } from "./team.js";
import { report, write } from "./write.js";

const MOST_PROBLEMS_NAMED = 3;

/**
 * Why a card that was just put back does not start, if it does not.
 * @param {{ card: Card }} result
 */
const obstacle = ({ card: { waiting } }) =>
  waiting && !["GATEWAY", "ASSIGNEE_BUSY"].includes(waiting.reason) ? inPlainWords(waiting.message) : undefined;

/** @type {(written: Promise<{ card: Card }>) => Promise<unknown>} */
const reportStart = (written) =>
  report(written, (result) => {
    const why = obstacle(result);
    return `#${result.card.number} ${why ? `cannot start yet. ${why}` : "is back in line."}`;
  });

/** @param {Card} card */
const giveBack = ({ id, assignee }) => write(AssignCard, { cardId: id, assignee });

/**
 * Gives a parked card to its agent again. A schedule's card starts only when its schedule fires.
 * @param {Card} card
 */
export const retryCard = (card) => (card.scheduleId ? fireSchedule(card.scheduleId) : reportStart(giveBack(card)));

/**
 * For a card that is in progress with no run behind it.
 * @param {Card} card
 */
export const releaseCard = (card) => reportStart(setStatus(card, card.blockedBy.length ? "BLOCKED" : "TODO"));

/** @param {Need[]} needs */
const retriable = (needs) => needs.flatMap(({ card, actions }) => (card && actions.includes("RETRY") ? card : []));

/** @param {string[]} cardIds */
async function retryCards(cardIds) {
  if (!cardIds.length) throw new Error("Choose at least one card.");
  // Someone else may have dealt with a card while the dialog was open.
  const cards = retriable((await ask(NeedsYou, {})).needsYou.items).filter(({ id }) => cardIds.includes(id));
  const problems = [];
  for (const card of cards) {
    const why = await giveBack(card).then(obstacle, explain);
    if (why) problems.push(`#${card.number}: ${why}`);
  }
  const inLine = cards.length - problems.length;
  const sentences = [
    `${plural(inLine, "card")} ${inLine === 1 ? "is" : "are"} back in line.`,
    cards.length < cardIds.length && `${count(cardIds.length - cards.length)} no longer needed it.`,
    problems.length > 0 && `${count(problems.length)} cannot start yet.`,
    ...problems.slice(0, MOST_PROBLEMS_NAMED),
  ];
  toast(sentences.filter(Boolean).join(" "), problems.length ? "bad" : "good");
}

/** @param {ReturnType<typeof retriable>[number]} card */
const choice = ({ id, number, title }) =>
  h(
    "label",
    { key: id },
    h("input", { type: "checkbox", name: id, checked: true }),
    h("span.number", null, `#${number}`),
    h("span.clip", null, title),
  );

/**
 * Nothing unless several of the items can be retried.
 * @param {Need[]} needs
 */
export function retryAllButton(needs) {
  const cards = retriable(needs);
  const open = () =>
    openDialog({
      title: "Retry these cards",
      action: "Retry cards",
      content: () => [
        h("p.muted", null, "Each goes back to its agent. Untick any that should stay."),
        h("div.retry-list", null, cards.map(choice)),
      ],
      submit: (ticked) => retryCards(Object.keys(ticked)),
    });
  return (
    cards.length > 1 &&
    h("div.section-tools", null, button(`Retry ${plural(cards.length, "card")}`, open, { needs: "write" }))
  );
}
