// A card as a conversation: its brief, then its runs, notes, questions, replies and moves in the order they happened.
/** @import { FullCard } from "../actions/cards.js" */
/** @import { CardEventFragment as Event, SessionInfoFragment as Session } from "../contract/index.js" */
/** @import { Child, View } from "../core/dom.js" */
import { filesToSend, forgetDraftFiles } from "../actions/attachments.js";
import { write } from "../actions/write.js";
import { CardConversation, CommentOnCard, ReplyToCard } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { fullTime, relativeTime } from "../core/format.js";
import { useKept } from "../core/live.js";
import { redraw } from "../core/render.js";
import { whyNot } from "../core/viewer.js";
import { explain, inPlainWords, reasonText } from "../core/wording.js";
import { badge, button, person, section, submitButton, time, whenLoaded } from "../parts/components.js";
import { describeEvent, isRunsOwn } from "../parts/events.js";
import { formView } from "../parts/form.js";
import { icon } from "../parts/icons.js";
import { markdown } from "../parts/markdown.js";
import { sessionHref, sessionRow } from "../parts/sessions.js";
import { versionOf } from "./card-data.js";
import { commentFilesView, draftFilesView, filesAmong } from "./card-files.js";

const FIRST_PAGE = 50;
const EARLIER_PAGE = 200;
/** A run reports its usage often, so a page of events can have nothing in it to show. */
const FEWEST_SHOWN = 10;

/**
 * @typedef {NonNullable<Event["comment"]>} Comment
 * @typedef {{ events: Event[], after: string | null, before: string | null, pages: number }} History
 *   `before` is null once it reaches the card's first event.
 */

/** A run's row, or a reply's own entry, says all that these do. */
const isRoutine = (/** @type {Event} */ { kind, reason, noteHtml }) =>
  kind === "WOKEN" ||
  kind === "REPLY_CHANGED" ||
  (kind === "SESSION_CHANGED" && !noteHtml && reason !== "failed" && reason !== "cancelled");

/**
 * Reads only what `known` lacks: new events, and as many earlier pages as have been asked for.
 * @param {string} id
 * @param {number} pages
 * @param {History} [known]
 * @returns {Promise<History>}
 */
async function readHistory(id, pages, known) {
  const read = async (/** @type {object} */ range) => (await ask(CardConversation, { id, ...range })).card?.history;
  const history = { events: [], after: null, before: null, pages: 0, ...known };
  if (known) {
    const newer = await readAll((after) => read({ first: EARLIER_PAGE, after }), { nodes: [], after: known.after });
    Object.assign(history, { events: [...known.events, ...newer.nodes], after: newer.after });
  }
  while (!history.pages || (history.before && history.pages < pages)) {
    const enough = history.events.filter((event) => !isRoutine(event)).length + FEWEST_SHOWN;
    let last = history.pages ? EARLIER_PAGE : FIRST_PAGE;
    do {
      const page = await read({ last, before: history.before });
      history.events = [...(page?.nodes ?? []), ...history.events];
      history.after ??= page?.pageInfo.endCursor ?? null;
      history.before = page?.pageInfo.hasPreviousPage ? page.pageInfo.startCursor : null;
      last = EARLIER_PAGE;
    } while (history.before && history.events.filter((event) => !isRoutine(event)).length < enough);
    history.pages += 1;
  }
  return history;
}

/** @param {Comment} reply */
const deliveryView = ({ deliveredAt }) =>
  deliveredAt
    ? h("p.delivery", { title: fullTime(deliveredAt) }, icon("check"), `Delivered ${relativeTime(deliveredAt)}`)
    : h("p.delivery", null, icon("clock"), "Not delivered yet");

/**
 * @param {Event} event
 * @param {Comment} comment
 * @param {FullCard["attachments"]} files
 */
const commentView = ({ number, reason, at }, comment, files) =>
  h(
    "li.entry",
    { key: number, class: comment.isReply && "reply" },
    h(
      "div.meta",
      null,
      person(comment.author.name),
      reason === "question" && badge("Question", "warn"),
      comment.isReply && badge(comment.questionId ? "Answer" : "Reply", "accent"),
      time(at),
    ),
    markdown(comment.bodyHtml, comment.author.id === "system" ? inPlainWords : undefined),
    commentFilesView(files),
    comment.isReply && deliveryView(comment),
  );

/**
 * @param {Event} event
 * @param {string} html
 * @param {boolean} isPresent Whether it is still the card's note.
 */
const noteView = (event, html, isPresent) =>
  h(
    "li.entry",
    { key: event.number },
    h(
      "div.meta",
      null,
      person(event.actor.name),
      h("span.muted", null, event.kind === "MOVED" ? describeEvent(event) : "wrote a note"),
      time(event.at),
    ),
    h(isPresent ? "section.card-note" : "div.card-note.earlier", { "aria-label": isPresent && "Note" }, markdown(html)),
  );

/**
 * @param {Event} event
 * @param {Session} [run]
 */
const stepView = (event, run) =>
  h(
    "li.step",
    { key: event.number, class: event.reason === "failed" && "failed" },
    h(
      "span",
      null,
      h("strong", null, (isRunsOwn(event) && run?.agent) || event.actor.name),
      ` ${describeEvent(event)}`,
      event.reason === "failed" && run?.stopReason && `. ${reasonText(run.stopReason)}.`,
      " ",
      event.kind === "SESSION_CHANGED" &&
        event.sessionId &&
        h("a", { href: sessionHref({ id: event.sessionId }) }, "See run"),
    ),
    time(event.at),
  );

/** @type {WeakMap<Event, { context: string, view: View }>} */
const drawn = new WeakMap();

/**
 * The same view for as long as its context is the same, so that drawing a long conversation again costs little.
 * @param {Event} event
 * @param {unknown[]} causes
 * @param {() => View} draw
 */
function remembered(event, causes, draw) {
  const context = [relativeTime(event.at), ...causes].join();
  let last = drawn.get(event);
  if (last?.context !== context) drawn.set(event, (last = { context, view: draw() }));
  return last.view;
}

/**
 * @param {FullCard} card
 * @param {Event[]} events
 * @param {Session[]} runs
 * @param {Event} [presentNote]
 */
function entries(card, events, runs, presentNote) {
  const byId = new Map(runs.map((run) => [run.id, run]));
  const unplaced = new Set(runs);
  // A later event about a reply has its later state.
  const comments = new Map(events.flatMap(({ comment }) => (comment ? [[comment.id, comment]] : [])));

  /** @type {(event: Event, run?: Session) => Child} */
  function entry(event, run) {
    const { noteHtml } = event;
    const comment = event.kind === "COMMENTED" && comments.get(event.comment?.id ?? "");
    if (comment) {
      const files = filesAmong(
        card,
        comment.attachments.map(({ id }) => id),
      );
      const causes = [comment.deliveredAt && relativeTime(comment.deliveredAt), ...files.map(({ name }) => name)];
      return remembered(event, causes, () => commentView(event, comment, files));
    }
    if (noteHtml)
      return remembered(event, [event === presentNote], () => noteView(event, noteHtml, event === presentNote));
    return !isRoutine(event) && remembered(event, [run?.agent, run?.stopReason], () => stepView(event, run));
  }

  return events.flatMap((event) => {
    const run = byId.get(event.sessionId ?? "");
    return [run && unplaced.delete(run) && sessionRow(run), entry(event, run)];
  });
}

/**
 * Is asked for beside the card itself, so that both arrive after one round trip.
 * @param {string} id
 */
export function useHistory(id) {
  const wanted = useKept(`pages of ${id}`, () => ({ pages: 1 }));
  const loaded = useData(`history ${id}`, [versionOf(id), wanted.pages], (known) =>
    readHistory(id, wanted.pages, known),
  );
  const showEarlier = () => ((wanted.pages = (loaded.data?.pages ?? 0) + 1), redraw());
  return { loaded, showEarlier };
}

/**
 * @param {FullCard} card
 * @param {ReturnType<typeof useHistory>} history
 * @param {Session[]} runs
 */
export function conversationView(card, { loaded, showEarlier }, runs) {
  const presentNote = card.note ? loaded.data?.events.findLast(({ noteHtml }) => noteHtml) : undefined;
  const brief = h(
    "section.entry",
    { "aria-label": "Brief" },
    h("div.meta", null, person(card.createdBy.name), badge("Brief"), time(card.createdAt)),
    card.body ? markdown(card.bodyHtml) : h("p.muted", null, "No brief. The agent has only the title to go on."),
  );
  return [
    card.noteHtml &&
      loaded.data &&
      !presentNote &&
      section("Note", null, h("div.card-note", null, markdown(card.noteHtml))),
    section(
      "Conversation",
      null,
      brief,
      whenLoaded(loaded, ({ events, before }) => [
        loaded.error && h("p.notice", { "data-tone": "bad" }, explain(loaded.error)),
        before && button("Show earlier", showEarlier, { class: "ghost" }),
        h("ol.conversation", null, entries(card, events, runs, presentNote)),
      ]),
    ),
  ];
}

/**
 * What a reply would do to the card, by the table in docs/replies.md.
 * @param {FullCard} card
 */
function replyEffect({ question, status, waiting, parked, assignee }) {
  if (question) return `A reply answers the question, and ${assignee} carries on.`;
  if (status === "DONE" || ["REVIEW", "CHECK", "APPROVAL", "LANDING"].includes(waiting?.reason ?? ""))
    return "A reply reopens the card as a request for changes.";
  if (!assignee) return "A reply waits for whoever is assigned.";
  if (parked) return `A reply starts ${assignee} again.`;
  return status === "DOING" && !waiting
    ? `A reply goes into ${assignee}’s run.`
    : `A reply waits for ${assignee}’s next run.`;
}

/** Scrolls to the conversation's end, and stays there while the entry that was just sent arrives. */
function showNewest() {
  const body = document.querySelector(".panel-body");
  const list = body?.querySelector(".conversation");
  if (!body || !list) return;
  const observer = new ResizeObserver(() => (body.scrollTop = body.scrollHeight));
  observer.observe(list);
  setTimeout(() => observer.disconnect(), 1500);
}

/** @param {FullCard} card */
export function composer(card) {
  const reply = submitButton("Reply", { key: "reply", name: "how", value: "reply", class: "primary" });
  const comment = submitButton("Comment", { key: "comment", name: "how", value: "comment" });
  return formView(
    {
      id: `comment ${card.id}`,
      fields: [
        h("textarea", {
          name: "body",
          "aria-label": "Add a comment or reply",
          "aria-describedby": "reply-effect",
          placeholder: whyNot("write") ?? "Write in Markdown",
          disabled: Boolean(whyNot("write")),
          required: true,
        }),
        draftFilesView(card),
      ],
      buttons: h(
        "div.composer-foot",
        null,
        h("p.muted", { id: "reply-effect" }, `${replyEffect(card)} A comment wakes nobody.`),
        // Ctrl+Enter presses the first. It starts an agent only where that agent has asked.
        card.question ? [reply, comment] : [comment, reply],
      ),
      async submit({ body, how }, { key }) {
        const input = { cardId: card.id, body, attachmentIds: await filesToSend(card.id) };
        await (how === "reply" ? write(ReplyToCard, input, key) : write(CommentOnCard, input, key));
        forgetDraftFiles(card.id);
      },
      onsent: showNewest,
    },
    { class: "composer" },
  );
}
