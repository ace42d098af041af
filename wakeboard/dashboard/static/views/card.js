// One card in full, in a panel over whichever view is open.
/** @import { FullCard } from "../actions/cards.js" */
/** @import { Child } from "../core/dom.js" */
import { cancelCard, editCard } from "../actions/cards.js";
import { forceCard } from "../actions/gates.js";
import { assigneeButton, statusButton } from "../actions/moves.js";
import { remedies } from "../actions/remedies.js";
import { needsPerson } from "../core/needs.js";
import { CardDetail, CardRuns } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { boardState, fromCards } from "../core/board.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { WAIT_LABELS, money, tokens, words } from "../core/format.js";
import { tick } from "../core/render.js";
import { closeCard, linkTo } from "../core/route.js";
import { inPlainWords, reasonText } from "../core/wording.js";
import { badge, button, cardLink, cardLinkById, emptyState, iconButton, label, person } from "../parts/components.js";
import { priority, prose, section, time, whenLoaded } from "../parts/components.js";
import { cardIcon, icon } from "../parts/icons.js";
import { sessionRow } from "../parts/sessions.js";
import { commentsView, historyView } from "./card-activity.js";
import { replayNotice } from "./replay.js";

const dependents = fromCards((cards, id) => cards.filter((card) => card.blockers.includes(id)));

/** @param {FullCard} card */
function waitingView(card) {
  if (!card.waiting) return null;
  const urgent = needsPerson(card);
  const buttons = remedies(card);
  return h(
    "div.notice.waiting",
    { "data-tone": urgent ? "warn" : "neutral" },
    h("strong", null, icon(urgent ? "alert" : "clock"), WAIT_LABELS[card.waiting.reason]),
    h("p", null, inPlainWords(card.waiting.message)),
    buttons.length > 0 && h("div.tools", null, buttons),
  );
}

/** @param {[name: string, value: Child][]} rows A row without a value is left out. */
const properties = (rows) =>
  h(
    "dl.properties",
    null,
    rows.map(([name, value]) => Boolean(value) && [h("dt", null, name), h("dd", null, value)]),
  );

/** @param {FullCard} card */
function factsView(card) {
  const { usage } = card;
  return properties([
    ["Status", [statusButton(card), card.outcome === "CANCELLED" && badge("Cancelled")]],
    ["Assignee", assigneeButton(card)],
    ["Priority", priority(card.priority)],
    ["Labels", card.labels.length > 0 && card.labels.map(label)],
    [
      "Cost",
      [usage.microUsd && money(usage.microUsd), usage.tokens && tokens(usage.tokens)].filter(Boolean).join(" · "),
    ],
    ["Wakes", card.wakeCount],
    ["Part of", card.parentId && cardLinkById(card.parentId)],
    ["Created", [person(card.createdBy.name), time(card.createdAt)]],
  ]);
}

/** @param {FullCard} card */
function gateView(card) {
  const { gate } = card;
  if (!gate) return null;
  const tones = /** @type {const} */ ({ PASS: "good", FAIL: "bad", BLOCK: "bad" });
  const reviews = gate.reviews.map((review) =>
    h(
      "li.entry",
      null,
      h(
        "div.meta",
        null,
        person(review.reviewer),
        badge(words(review.verdict), tones[review.verdict]),
        h("span.muted", null, `revision ${review.revision}`),
      ),
      review.notes && prose(review.notes),
    ),
  );
  return [
    section(
      "Gate",
      gate.stage !== "DONE" && button("Force stage", () => forceCard(card), { class: "ghost", needs: "force" }),
      properties([
        ["Risk", words(gate.risk)],
        ["Criteria", gate.criteria && prose(gate.criteria)],
        ["Scope", gate.scope.length > 0 && gate.scope.map((glob) => h("code", null, glob))],
        ["Artifact", gate.artifact && prose(gate.artifact)],
        ["Revision", gate.revision],
        ["Tests", gate.testsPassed !== null && (gate.testsPassed ? badge("Passed", "good") : badge("Failed", "bad"))],
        ["Eval score", gate.evalScore?.toString()],
        ["Approved by", gate.approvedBy && person(gate.approvedBy)],
        ["Sent back", gate.retries && `${gate.retries}×`],
        ["Stopped by", gate.blockedReason && reasonText(gate.blockedReason)],
      ]),
    ),
    reviews.length > 0 && section("Reviews", null, h("ul.entries", null, reviews)),
  ];
}

/** @param {FullCard} card */
function linksView(card) {
  const waiting = dependents(card.id);
  const graph = () =>
    h("a.button.ghost", { href: linkTo("/graph", { board: card.boardId, q: `#${card.number}` }) }, "See graph");
  const list = (/** @type {Child[]} */ links) =>
    h(
      "ul.links",
      null,
      links.map((link) => h("li", null, link)),
    );
  return [
    card.blockers.length > 0 && section("Waits on", graph(), list(card.blockers.map((id) => cardLinkById(id)))),
    waiting.length > 0 &&
      section("Holds up", !card.blockers.length && graph(), list(waiting.map((other) => cardLink(other)))),
  ];
}

/** @param {string} id */
export function cardPanel(id) {
  // The store replaces its card on every event about it. A card of another board has no such signal.
  const version = boardState().cards.get(id) ?? tick;
  const detail = useData(`card ${id}`, [version], () => ask(CardDetail, { id }));
  const runs = useData(`runs ${id}`, [version], () =>
    readAll(async (after) => (await ask(CardRuns, { id, after })).card?.sessions),
  );
  const card = detail.data?.card;
  const activity = [commentsView(id, version), historyView(id, version, runs.data?.nodes ?? [])];

  /** @param {FullCard} card */
  const body = (card) => [
    replayNotice(),
    h("h2.card-title", null, card.title),
    waitingView(card),
    factsView(card),
    section(
      "Brief",
      null,
      card.body ? prose(card.body) : h("p.muted", null, "No brief. The agent has only the title to go on."),
    ),
    card.note && section("Note", null, h("div.card-note", null, prose(card.note))),
    gateView(card),
    linksView(card),
    Boolean(runs.data?.nodes.length) &&
      section(
        "Runs",
        null,
        h(
          "ul.rows",
          null,
          runs.data?.nodes.map((run) => sessionRow(run)),
        ),
      ),
    activity,
  ];
  const missing = () =>
    emptyState("search", "No such card", h("p", null, "The link is wrong, or it is another organization’s."));
  return h(
    "aside.panel",
    { key: id, "aria-label": "Card", tabindex: -1, onmount: (element) => element.focus() },
    h(
      "div.panel-head",
      null,
      card && [cardIcon(card), h("span.number", null, `#${card.number}`), h("code.id.clip", null, card.id)],
      h(
        "div.tools",
        null,
        card && button("Edit", () => editCard(id), { class: "ghost", icon: "edit", needs: "write" }),
        card &&
          card.status !== "DONE" &&
          button("Cancel card", () => cancelCard(card), { class: "ghost", needs: "write" }),
        iconButton("close", "Close card", closeCard),
      ),
    ),
    h(
      "div.panel-body",
      { tabindex: 0 },
      whenLoaded(detail, ({ card }) => (card ? body(card) : missing())),
    ),
  );
}
