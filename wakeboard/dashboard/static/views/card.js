// One card in full, in a panel over whichever view is open.
/** @import { FullCard } from "../actions/cards.js" */
/** @import { Child } from "../core/dom.js" */
import { archiveButton } from "../actions/archive.js";
import { cancelCard, editCard } from "../actions/cards.js";
import { changeHref } from "../actions/changes.js";
import { forceCard } from "../actions/gates.js";
import { assigneeButton, statusButton } from "../actions/moves.js";
import { fromCards } from "../core/board.js";
import { h } from "../core/dom.js";
import { duration, money, plural, secondsSince, tokens, words } from "../core/format.js";
import { closeCard, linkTo, setParams } from "../core/route.js";
import { reasonText } from "../core/wording.js";
import { changeWarnings, checkBadge, shortCommit, stateBadge } from "../parts/change.js";
import { badge, button, cardLink, cardLinkById, emptyState, iconButton, label, person } from "../parts/components.js";
import { priority, prose, section, time, whenLoaded } from "../parts/components.js";
import { cardIcon } from "../parts/icons.js";
import { useArchivedId, useCard, useRuns } from "./card-data.js";
import { filesView, useFileInput } from "./card-files.js";
import { stateView } from "./card-state.js";
import { composer, conversationView, useHistory } from "./conversation.js";
import { replayNotice } from "./replay.js";

const dependents = fromCards((cards, id) => cards.filter((card) => card.blockers.includes(id)));
const numbered = fromCards((cards, number) => cards.find((card) => String(card.number) === number));

/** @param {[name: string, value: Child][]} rows A row without a value is left out. */
const properties = (rows) =>
  h(
    "dl.properties",
    null,
    rows.map(([name, value]) => Boolean(value) && [h("dt", null, name), h("dd", null, value)]),
  );

/** @param {FullCard} card */
function factsView(card) {
  const { usage, startedAt, completedAt } = card;
  return properties([
    [
      "Status",
      [statusButton(card), card.outcome === "CANCELLED" && badge("Cancelled"), card.archivedAt && badge("Archived")],
    ],
    ["Assignee", assigneeButton(card)],
    ["Priority", priority(card.priority)],
    ["Labels", card.labels.length > 0 && card.labels.map(label)],
    [
      "Cost",
      [usage.microUsd && money(usage.microUsd), usage.tokens && tokens(usage.tokens)].filter(Boolean).join(" · "),
    ],
    ["Took", startedAt && completedAt && duration(secondsSince(startedAt) - secondsSince(completedAt))],
    ["Started", !completedAt && startedAt && time(startedAt)],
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

/** @param {FullCard} card */
function changeSummary(card) {
  const { change } = card;
  if (!change?.head) return change && changeWarnings(change);
  return section(
    "Change",
    h("a.button", { href: changeHref(card) }, "See the diff"),
    h(
      "div.meta",
      null,
      stateBadge(change),
      checkBadge(change),
      plural(change.fileCount, "file"),
      shortCommit((change.state === "LANDED" && change.landedAs) || change.head),
    ),
    changeWarnings(change),
  );
}

const missing = () =>
  emptyState("search", "No such card", h("p", null, "The link is wrong, or it is another organization’s."));

/** @type {(key: string, card: FullCard | null | undefined, body: Child) => Child} */
const frame = (key, card, body) =>
  h(
    "aside.panel",
    {
      key,
      "aria-label": "Card",
      tabindex: -1,
      onmount: (element) => element.focus(),
      ...(card && useFileInput(card.id)),
    },
    h(
      "div.panel-head",
      null,
      card && [cardIcon(card), h("span.number", null, `#${card.number}`), h("code.id.clip", null, card.id)],
      h(
        "div.tools",
        null,
        card && button("Edit", () => editCard(card.id), { class: "ghost", icon: "edit", needs: "write" }),
        card &&
          card.status !== "DONE" &&
          button("Cancel card", () => cancelCard(card), { class: "ghost", needs: "write" }),
        card && archiveButton(card),
        iconButton("close", "Close card", closeCard),
      ),
    ),
    h("div.panel-body", { tabindex: 0 }, body),
    card && composer(card),
  );

/** @param {string} ref The card's id or, as in a link made from `#12`, its number on the selected board. */
export function cardPanel(ref) {
  const id = /^\d+$/.test(ref) ? (numbered(ref)?.id ?? useArchivedId(ref)) : ref;
  if (!id) return frame(ref, null, id === null ? missing() : whenLoaded({}, missing));
  if (id !== ref) setParams({ card: id });
  const [detail, runs, history] = [useCard(id), useRuns(id) ?? [], useHistory(id)];

  /** @param {FullCard} card */
  const body = (card) => [
    replayNotice(),
    h("h2.card-title", null, card.title),
    stateView(card, runs),
    h("div.facts", null, factsView(card)),
    changeSummary(card),
    gateView(card),
    linksView(card),
    filesView(card),
    conversationView(card, history, runs),
  ];
  return frame(
    id,
    detail.data?.card,
    whenLoaded(detail, ({ card }) => (card ? body(card) : missing())),
  );
}
