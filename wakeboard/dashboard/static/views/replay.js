// The board as it stood after any one of its events.
/** @import { Place } from "../core/columns.js" */
import { CardsAt, EventByNumber, NewestEvent } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { placeOf, placesOn } from "../core/columns.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, fullTime, placeName } from "../core/format.js";
import { redraw } from "../core/render.js";
import { linkWith, param, setParams } from "../core/route.js";
import { useStamp } from "../core/team.js";
import { badge, button, iconButton, person, section, whenLoaded } from "../parts/components.js";
import { describeEvent } from "../parts/events.js";
import { placeIcon } from "../parts/icons.js";

/** A column draws this many cards, and as many again each time that it is asked for more. */
const BATCH = 20;
/** Playing takes about this many steps, however long the history is. */
const STEPS = 100;
const STEP_MS = 400;

/** @type {ReturnType<typeof setInterval> | undefined} */
let playing;
/**
 * Where the slider is while it is held. Browsers limit how often the URL may change, so that waits for its release.
 * @type {number | undefined}
 */
let held;
/** @type {Map<Place, number>} */
const drawn = new Map();

function stop() {
  clearInterval(playing);
  playing = undefined;
  redraw();
}

function release() {
  if (held !== undefined) setParams({ at: String(held) });
  held = undefined;
}

/**
 * @param {number} from
 * @param {number} newest
 */
function play(from, newest) {
  let at = from < newest ? from : 0;
  const step = () => {
    if (!document.getElementById("replay") || at >= newest) return stop();
    at = Math.min(newest, at + Math.ceil(newest / STEPS));
    setParams({ at: String(at) });
  };
  playing = setInterval(step, STEP_MS);
  step();
}

/**
 * @param {string} board
 * @param {number} number
 */
async function readMoment(board, number) {
  const event = (await ask(EventByNumber, { board, number })).board?.event;
  if (!event) return null;
  const { nodes } = await readAll(
    async (after) => (await ask(CardsAt, { board, cursor: event.cursor, after })).board?.cardsAt,
  );
  return { event, cards: nodes.filter((card) => !card.archived) };
}

/**
 * @param {NonNullable<Awaited<ReturnType<typeof readMoment>>>} moment
 * @param {boolean} gated
 */
function momentView({ event, cards }, gated) {
  const byPlace = Map.groupBy(cards.toReversed(), (card) => placeOf(card.status, card.stage, gated));
  const columns = placesOn(gated).map((place) => {
    const all = byPlace.get(place) ?? [];
    const changed = all.filter((card) => card.cardId === event.cardId);
    const limit = drawn.get(place) ?? BATCH;
    const drawMore = () => (drawn.set(place, limit + BATCH), redraw());
    const tiles = [...new Set([...changed, ...all.slice(0, limit)])].map((card) =>
      h(
        "li",
        { key: card.cardId },
        h(
          "a.tile",
          { href: linkWith({ card: card.cardId }), "aria-current": changed.includes(card) && "true" },
          h("div.tile-head", null, h("span.number", null, `#${card.number}`), card.assignee && person(card.assignee)),
          h("div.clip", null, card.title),
          card.outcome === "CANCELLED" && h("div.chips", null, badge("Cancelled")),
        ),
      ),
    );
    return h(
      "div.column",
      { role: "group", "aria-label": placeName(place) },
      h(
        "div.column-head",
        null,
        placeIcon(place),
        h("h3", null, placeName(place)),
        h("span.count", null, count(all.length)),
      ),
      h(
        "ul.tiles",
        null,
        tiles,
        all.length > tiles.length &&
          h("li.more", null, button(`${count(all.length - tiles.length)} more`, drawMore, { class: "ghost" })),
      ),
    );
  });
  const what = describeEvent(event, `#${event.snapshot?.number}`);
  return [
    h(
      "p.moment.clip",
      null,
      `Event ${count(event.number)} · ${fullTime(event.at)} · `,
      h("strong", null, event.actor.name),
      ` ${what}`,
    ),
    h("div.columns", null, columns),
  ];
}

/**
 * @param {string} board
 * @param {boolean} gated
 */
export function replayView(board, gated) {
  const head = useData(`newest ${board}`, [useStamp("boards")], () => ask(NewestEvent, { board }));
  const newest = head.data?.board?.events.nodes[0]?.number;
  if (!newest) return null;
  const at = Math.max(1, Math.min(newest, held ?? (Number.parseInt(param("at")) || newest)));
  const moment = useData(`moment ${board}`, [at], () => readMoment(board, at));
  const slider = h("input", {
    id: "replay",
    type: "range",
    "aria-label": "Event to replay to",
    min: 1,
    max: newest,
    value: at,
    oninput(event) {
      held = event.target.valueAsNumber;
      stop();
    },
    onchange: release,
    // A slider that is let go where it was picked up fires no change.
    onpointerup: release,
    onblur: release,
  });
  const past = (/** @type {NonNullable<typeof moment.data>} */ found) =>
    h(
      "div.past",
      {
        "aria-busy": String(found.event.number !== at),
        onmount: (element) => param("at") && element.closest("section").scrollIntoView({ block: "nearest" }),
      },
      momentView(found, gated),
    );
  return section(
    "Replay",
    h("span.muted", null, "the board at any moment of its past"),
    h(
      "div.box.replay",
      null,
      h(
        "div.scrubber",
        null,
        playing
          ? iconButton("pause", "Pause the replay", stop)
          : iconButton("play", "Play the replay", () => play(at, newest)),
        slider,
        h("span.count", null, `${count(at)} of ${count(newest)}`),
      ),
      // The last moment that was read is not the one that failed.
      whenLoaded(moment.error ? { error: moment.error } : moment, (found) => found && past(found)),
    ),
  );
}

/** For a card's panel, which shows the present even beside a replay. */
export const replayNotice = () =>
  param("at") !== "" &&
  h("p.notice", { "data-tone": "neutral" }, "This is the card as it is now, not at the replayed moment.");
