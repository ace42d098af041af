/** @import { Need } from "../core/needs.js" */
import { needButtons } from "../actions/needs.js";
import { retryAllButton } from "../actions/retry.js";
import { h } from "../core/dom.js";
import { count, words } from "../core/format.js";
import { useNeeds } from "../core/needs.js";
import { linkTo } from "../core/route.js";
import { explain, inPlainWords } from "../core/wording.js";
import { badge, cardLink, emptyState, page, person, section, sheet, time } from "../parts/components.js";
import { markdown } from "../parts/markdown.js";
import { answerForm, otherBoardLink, submittedWork } from "../parts/need-details.js";
import { sessionHref } from "../parts/sessions.js";

const MOST_ROWS = 50;

/** @type {Record<Need["kind"], string>} */
export const NEED_HEADINGS = {
  CANNOT_WORK: "Agents that cannot work",
  NO_WORKER: "No worker",
  LANDING_HELD: "Landing is held",
  SYNC_PROBLEM: "Sync problems",
  PAUSED: "Paused boards",
  OVER_BUDGET: "Over budget",
  QUESTION: "Questions",
  APPROVAL: "Approvals",
  CHECK: "Waiting for a check",
  PLAN: "Waiting for a plan",
  UNASSIGNED: "Waiting for an assignee",
  NO_SESSION: "In progress with no run",
  WAKE_LIMIT: "Wake limit reached",
  PARKED: "Parked",
};

/** @param {Need} need */
function reasonView({ kind, card, message }) {
  if (kind === "QUESTION") return h("div.need-question", null, markdown(card?.questionHtml ?? ""));
  const noteHtml = card?.parked && card.noteHtml;
  // The message quotes the note for clients that show nothing else.
  const why = noteHtml ? message.replace(` Its note says: ${card.note}`, "") : message;
  return [h("p.need-why", null, inPlainWords(why)), noteHtml && h("div.card-note.opening", null, markdown(noteHtml))];
}

/** @param {Need} need */
function row(need) {
  const { kind, card, boardId, agent, since, sessionId } = need;
  const isJudged = kind === "APPROVAL" || kind === "CHECK";
  const risk = isJudged && card?.gate?.risk;
  return h(
    "li.row.need",
    { key: need.id, "data-kind": kind },
    h(
      "div.row-main",
      null,
      card ? cardLink(card, boardId) : h("strong.card-link", null, need.title),
      reasonView(need),
      card && isJudged && submittedWork(card),
      card && kind === "QUESTION" && answerForm(card),
      h(
        "div.meta",
        null,
        risk && badge(`${risk === "MED" ? "Medium" : words(risk)} risk`, risk === "CRITICAL" ? "bad" : "neutral"),
        agent && person(agent),
        since && time(since),
        sessionId && h("a", { href: sessionHref({ id: sessionId, boardId }) }, "See the run"),
        otherBoardLink(boardId, card?.id),
      ),
    ),
    h("div.tools", null, needButtons(need)),
  );
}

export function needsYouView() {
  const { data: needs, error } = useNeeds();
  const reportLink = h("a.button", { href: linkTo("/report") }, "Report");
  if (!needs) return page("Needs you", reportLink, error && h("p.muted", null, explain(error)));
  if (!needs.count) {
    const help = h("p", null, "Whatever will not move without a person shows up here, from every board.");
    return page("Needs you", reportLink, emptyState("check", "Nothing needs you", help));
  }
  const groups = [...Map.groupBy(needs.items, ({ kind }) => kind)].map(([kind, group]) =>
    section(
      NEED_HEADINGS[kind],
      [h("span.count", null, count(group.length)), retryAllButton(group)],
      h("ul.rows", null, group.slice(0, MOST_ROWS).map(row)),
      group.length > MOST_ROWS &&
        h("p.muted", null, `${count(group.length - MOST_ROWS)} more follow as you clear these.`),
    ),
  );
  return page(
    "Needs you",
    reportLink,
    sheet(groups, needs.hasMore && h("p.muted", null, "There are more, which follow as you clear these.")),
  );
}
