// The board as it stood after any one of its events.
import { CardsAt, EventByNumber, NewestEvent } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { placeOf, placesOn } from "../core/columns.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, fullTime, placeName } from "../core/format.js";
import { redraw, tick } from "../core/render.js";
import { linkWith, param, setParams } from "../core/route.js";
import { iconButton, person, section, whenLoaded } from "../parts/components.js";
import { describeEvent } from "../parts/events.js";
import { placeIcon } from "../parts/icons.js";

const MOST_TILES = 20;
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

function stop() {
  clearInterval(playing);
  playing = undefined;
  redraw();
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
  return { event, cards: nodes };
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
    const tiles = [...new Set([...changed, ...all.slice(0, MOST_TILES)])].map((card) =>
      h(
        "li",
        { key: card.cardId },
        h(
          "a.tile",
          { href: linkWith({ card: card.cardId }), "aria-current": changed.includes(card) && "true" },
          h("div.tile-head", null, h("span.number", null, `#${card.number}`), card.assignee && person(card.assignee)),
          h("div.clip", null, card.title),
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
        all.length > tiles.length && h("li.more.muted", null, `${count(all.length - tiles.length)} more`),
      ),
    );
  });
  const what = describeEvent(event, `#${event.snapshot?.number}`);
  return [
    h("p.moment.clip", null, `${fullTime(event.at)} · `, h("strong", null, event.actor.name), ` ${what}`),
    h("div.columns", null, columns),
  ];
}

/**
 * @param {string} board
 * @param {boolean} gated
 */
export function replayView(board, gated) {
  const head = useData(`newest ${board}`, [tick], () => ask(NewestEvent, { board }));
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
    onchange(event) {
      held = undefined;
      setParams({ at: event.target.value });
    },
  });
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
      whenLoaded(moment, (found) => found && momentView(found, gated)),
    ),
  );
}
