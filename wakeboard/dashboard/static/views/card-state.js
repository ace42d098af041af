// The top of a card's panel: who is at work on it, or what it waits for and how to end that wait.
/** @import { FullCard } from "../actions/cards.js" */
/** @import { SessionInfoFragment as Session } from "../contract/index.js" */
import { remedies } from "../actions/remedies.js";
import { stopSession } from "../actions/team.js";
import { report, write } from "../actions/write.js";
import { ReplyToCard } from "../contract/index.js";
import { h } from "../core/dom.js";
import { WAIT_LABELS } from "../core/format.js";
import { needsPerson } from "../core/needs.js";
import { useLatestLine } from "../core/output.js";
import { linkTo } from "../core/route.js";
import { inPlainWords } from "../core/wording.js";
import { button } from "../parts/components.js";
import { icon } from "../parts/icons.js";
import { markdown } from "../parts/markdown.js";
import { lastLinesView } from "../parts/output.js";
import { sessionHref } from "../parts/sessions.js";

/**
 * @param {FullCard} card
 * @param {NonNullable<FullCard["question"]>} question
 */
function questionView(card, { options }) {
  const answer = (/** @type {string} */ body) =>
    report(write(ReplyToCard, { cardId: card.id, body }), `Answered #${card.number}.`);
  return [
    markdown(card.questionHtml ?? ""),
    options.length > 0 &&
      h(
        "div.tools.options",
        null,
        options.map((option, index) =>
          button(option, () => answer(option), { key: `${index} ${option}`, needs: "write" }),
        ),
      ),
  ];
}

/**
 * @param {FullCard} card
 * @param {Session | undefined} lastEnded
 */
function waitingView(card, lastEnded) {
  const { waiting, question } = card;
  if (!waiting) return null;
  const urgent = needsPerson(card);
  const buttons = remedies(card);
  const failed =
    lastEnded?.status === "FAILED" && ["PARKED", "RETRY", "COOLDOWN", "WAKE_LIMIT"].includes(waiting.reason);
  return h(
    "div.notice.waiting",
    { "data-tone": urgent ? "warn" : "neutral" },
    h("strong", null, icon(urgent ? "alert" : "clock"), WAIT_LABELS[waiting.reason]),
    failed && lastLinesView(lastEnded.id),
    question ? questionView(card, question) : h("p", null, inPlainWords(waiting.message)),
    waiting.parkReason === "BY_HAND" && card.noteHtml && h("div.card-note.opening", null, markdown(card.noteHtml)),
    failed && h("a", { href: sessionHref(lastEnded) }, "See the failed run"),
    waiting.reason === "LANDING" && card.change?.queue && h("a", { href: linkTo("/landing") }, "See the queue"),
    buttons.length > 0 && h("div.tools", null, buttons),
  );
}

/** @param {Session} run */
function workingView(run) {
  const line = useLatestLine(run.cardId ?? "", run.id);
  return h(
    "div.notice.at-work",
    { key: run.id, "data-tone": "neutral" },
    h(
      "strong",
      null,
      h("span.pulse"),
      h("span.clip", null, `${run.agent} is ${run.cause === "REVIEW" ? "reviewing" : "working"}`),
    ),
    h("a.button", { href: sessionHref(run) }, "Watch"),
    button("Stop", () => stopSession(run), { needs: "write" }),
    line && h("div.latest-line.clip", null, line),
  );
}

/**
 * @param {FullCard} card
 * @param {Session[]} runs
 */
export function stateView(card, runs) {
  const own = runs.filter((run) => run.cause !== "DELEGATION" || !runs.some(({ id }) => id === run.parentId));
  return [
    waitingView(
      card,
      own.findLast(({ endedAt }) => endedAt),
    ),
    card.status !== "DONE" && own.filter(({ status }) => status === "RUNNING").map(workingView),
  ];
}
