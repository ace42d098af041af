// A card's comments and history. Both only grow, so each refresh reads just what is new.
/** @import { EventDetailFragment, SessionInfoFragment } from "../contract/index.js" */
import { write } from "../actions/write.js";
import { CardComments, CardHistory, CommentOnCard } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { param, setParams } from "../core/route.js";
import { whyNot } from "../core/viewer.js";
import { inPlainWords } from "../core/wording.js";
import { button, person, prose, section, submitButton, time, whenLoaded } from "../parts/components.js";
import { describeEvent, isRunsOwn } from "../parts/events.js";
import { formView } from "../parts/form.js";
import { sessionHref } from "../parts/sessions.js";

const NEWEST = 30;

/**
 * The newest of a long list, under a button that shows the rest.
 * @template Item
 * @param {string} selector
 * @param {string} id
 * @param {Item[]} items
 * @param {(item: Item) => import("../core/dom.js").Child} draw
 */
function newest(selector, id, items, draw) {
  const hidden = param("all") === id ? 0 : Math.max(0, items.length - NEWEST);
  return [
    hidden > 0 && button(`Show ${count(hidden)} earlier`, () => setParams({ all: id }), { class: "ghost" }),
    items.length > 0 && h(selector, null, items.slice(hidden).map(draw)),
  ];
}

/** @param {string} cardId */
const composer = (cardId) =>
  formView(
    {
      id: `comment ${cardId}`,
      fields: h("textarea", {
        name: "body",
        "aria-label": "Add a comment",
        placeholder: whyNot("write") ?? "Add a comment. It wakes nobody.",
        disabled: Boolean(whyNot("write")),
        required: true,
      }),
      buttons: submitButton("Comment"),
      submit: ({ body }, { key }) => write(CommentOnCard, { cardId, body }, key),
    },
    { class: "composer" },
  );

/**
 * @param {string} id
 * @param {unknown} version
 */
export function commentsView(id, version) {
  const readPage = async (/** @type {string | null} */ after) =>
    (await ask(CardComments, { id, after })).card?.comments;
  const comments = useData(`comments ${id}`, [version], (earlier) => readAll(readPage, earlier));
  const list = whenLoaded(comments, ({ nodes }) =>
    newest("ul.entries", id, nodes, (comment) =>
      h(
        "li.entry",
        { key: comment.id },
        h("div.meta", null, person(comment.author.name), time(comment.createdAt)),
        prose(comment.author.id === "system" ? inPlainWords(comment.body) : comment.body),
      ),
    ),
  );
  return section("Comments", null, list, composer(id));
}

/**
 * @param {EventDetailFragment} event
 * @param {string} [agent] The agent of its run.
 */
const historyRow = (event, agent) =>
  h(
    "li",
    { key: event.number },
    h(
      "span",
      null,
      h("strong", null, (isRunsOwn(event) && agent) || event.actor.name),
      ` ${describeEvent(event)} `,
      event.sessionId && h("a", { href: sessionHref({ id: event.sessionId }) }, "See run"),
    ),
    time(event.at),
  );

/**
 * @param {string} id
 * @param {unknown} version
 * @param {SessionInfoFragment[]} runs
 */
export function historyView(id, version, runs) {
  const agents = new Map(runs.map((run) => [run.id, run.agent]));
  const readPage = async (/** @type {string | null} */ after) => (await ask(CardHistory, { id, after })).card?.history;
  const history = useData(`history ${id}`, [version], (earlier) => readAll(readPage, earlier));
  return section(
    "History",
    null,
    whenLoaded(history, ({ nodes }) =>
      newest("ol.history", id, nodes, (event) => historyRow(event, agents.get(event.sessionId ?? ""))),
    ),
  );
}
