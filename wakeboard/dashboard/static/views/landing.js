// Each landing queue: its cards in the order in which they land, and what holds it up.
/** @import { LandingQueueChangedSubscription } from "../contract/index.js" */
import { changeHref } from "../actions/changes.js";
import { LandingHoldOutput, LandingQueueChanged } from "../contract/index.js";
import { ask } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, plural } from "../core/format.js";
import { useQueueNames } from "../core/landing.js";
import { useLive } from "../core/live.js";
import { inPlainWords } from "../core/wording.js";
import { stateBadge } from "../parts/change.js";
import { badge, cardLink, cardLinkById, emptyState, page, person, section, sheet } from "../parts/components.js";
import { time, whenLoaded } from "../parts/components.js";
import { icon } from "../parts/icons.js";
import { printedView } from "../parts/output.js";

/** @typedef {LandingQueueChangedSubscription["landingQueueChanged"]} Queue */

/** @param {Queue} queue */
function holdView({ name, held, mendingCardId }) {
  if (!held) return null;
  const { data } = useData(`hold ${name}`, [held.since, held.message], () => ask(LandingHoldOutput, { name }));
  const output = data?.landingQueue?.held?.output;
  return h(
    "div.notice.waiting",
    { "data-tone": "warn" },
    h("strong", null, icon("alert"), "Nothing can land", time(held.since)),
    h("p", null, inPlainWords(held.message)),
    output && printedView("The check’s output", output),
    mendingCardId && cardLinkById(mendingCardId),
  );
}

/** @param {Queue["cards"][number]} card */
const cardRow = (card) =>
  h(
    "li.row.queued",
    { key: card.id },
    cardLink(card, card.boardId),
    card.assignee && person(card.assignee),
    card.change && [
      card.change.state === "OPEN"
        ? badge(card.change.running ? "Being committed" : "Handed in")
        : stateBadge(card.change),
      card.change.handedInAt && time(card.change.handedInAt),
      card.change.head && h("a", { href: changeHref(card) }, plural(card.change.fileCount, "file")),
    ],
  );

/** @param {string} name */
function queueView(name) {
  const live = useLive(LandingQueueChanged, { name });
  const length = live.data?.landingQueueChanged.cards.length;
  return section(
    name,
    Boolean(length) && h("span.count", null, count(length ?? 0)),
    whenLoaded(live, ({ landingQueueChanged: queue }) => [
      holdView(queue),
      length ? h("ol.rows", null, queue.cards.map(cardRow)) : h("p.placeholder", null, "No card waits to land."),
    ]),
  );
}

export function landingView() {
  const help = h(
    "p",
    null,
    "Set land on a repository in your team file. Finished cards then wait here for their check.",
  );
  return page(
    "Landing",
    null,
    whenLoaded(useQueueNames(), (names) =>
      names.length ? sheet(names.map(queueView)) : emptyState("merge", "No landing queue", help),
    ),
  );
}
