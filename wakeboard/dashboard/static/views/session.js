// One run, with the tree that it belongs to and what that tree's agents told each other.
/** @import { SessionDetailQuery, SessionInfoFragment as Session, SessionNotesQuery } from "../contract/index.js" */
/** @import { Child } from "../core/dom.js" */
import { stopSession } from "../actions/team.js";
import { NoteCount, SessionDetail, SessionNotes, SessionQuestions, SessionText } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { cost, count, money, shortCount, totalUsage, words } from "../core/format.js";
import { tick } from "../core/render.js";
import { param, setParams } from "../core/route.js";
import { reasonText } from "../core/wording.js";
import { badge, button, cardLinkById, emptyState, figures, label, page, person, prose } from "../parts/components.js";
import { section, select, sheet, time, whenLoaded } from "../parts/components.js";
import { icon } from "../parts/icons.js";
import { CAUSES, isLive, runTime, sessionBadge, sessionRow } from "../parts/sessions.js";

/** @typedef {NonNullable<SessionDetailQuery["session"]>} FullSession */

/** @type {Map<string, Parameters<typeof badge>[1]>} */
const KIND_TONES = new Map([
  ["finding", "accent"],
  ["question", "warn"],
  ["decision", "good"],
  ["verdict", "bad"],
]);

const hidden = () => h("p.muted", null, "This key lacks the content:read scope, so the text is hidden.");

/**
 * Each session followed by its children.
 * @param {FullSession} shown
 */
function treeRows({ id, tree }) {
  const children = Map.groupBy(tree, (session) => session.parentId);
  /** @type {(session: Session, depth: number) => Child} */
  const rows = (session, depth) => [
    sessionRow(session, { depth, current: session.id === id }),
    children.get(session.id)?.map((child) => rows(child, depth + 1)),
  ];
  return children.get(null)?.map((root) => rows(root, 0));
}

/**
 * @param {SessionNotesQuery["allNotes"]["nodes"][number]} note
 * @param {boolean} own
 */
const noteRow = (note, own) =>
  h(
    "li",
    {
      key: note.number,
      "data-tone": KIND_TONES.get(note.kind) ?? "neutral",
      class: `${own ? "own" : ""} ${note.supersededBy ? "replaced" : ""}`,
    },
    h(
      "div.meta",
      null,
      person(note.agent),
      badge(note.kind, KIND_TONES.get(note.kind)),
      h("span.number", null, `note ${note.number}`),
      note.supersededBy && h("span.muted", null, `replaced by ${note.supersededBy}`),
      note.supersedes && h("span.muted", null, `replaces ${note.supersedes}`),
      own && h("span.chip", null, "This run"),
      time(note.createdAt),
    ),
    note.text === null ? hidden() : prose(note.text),
    Boolean(note.tags?.length) && h("div.chips", null, note.tags?.map(label)),
  );

/** @param {FullSession} session */
function notesView({ id, tree }) {
  const total = useData(`note count ${id}`, [tree.some(isLive) && tick], () => ask(NoteCount, { id })).data?.notes
    .total;
  const read = async () => (await readAll(async (after) => (await ask(SessionNotes, { id, after })).allNotes)).nodes;
  const loaded = total === undefined ? {} : useData(`notes ${id}`, [total], read);
  const choice = (/** @type {"kind" | "agent"} */ name) => {
    const values = [...new Set(loaded.data?.map((note) => note[name]))].sort();
    const options = [["", `Any ${name}`], ...values.map((value) => [value, value])];
    return select(`Filter by ${name}`, param(name), options, (value) => setParams({ [name]: value }));
  };
  const timeline = whenLoaded(loaded, (notes) => {
    const [kind, agent] = [param("kind"), param("agent")];
    const shown = notes.filter((note) => (!kind || note.kind === kind) && (!agent || note.agent === agent));
    if (shown.length)
      return h(
        "ol.timeline",
        null,
        shown.map((note) => noteRow(note, note.sessionId === id)),
      );
    return h("p.placeholder", null, notes.length ? "No note matches." : "No agent of this tree has written a note.");
  });
  return section(
    "Notes",
    Boolean(loaded.data?.length) && h("div.tools", null, choice("kind"), choice("agent")),
    timeline,
  );
}

/** @param {FullSession} session */
function questionsView({ id, questions }) {
  const loaded = useData(`questions ${id}`, [questions.nodes.map(({ status }) => status).join()], () =>
    readAll(async (after) => (await ask(SessionQuestions, { id, after })).session?.questions),
  );
  const list = whenLoaded(loaded, ({ nodes }) => {
    const entries = nodes.map((question) =>
      h(
        "li.entry.question",
        { key: question.id },
        h(
          "div.meta",
          null,
          person(question.fromAgent),
          icon("arrow"),
          person(question.toAgent),
          time(question.createdAt),
          question.status === "ANSWERED"
            ? h("span.cost", null, cost(question.usage) ?? money(0))
            : badge(words(question.status), "warn"),
        ),
        question.text === null ? hidden() : prose(question.text),
        question.answer && h("div.card-note", null, prose(question.answer)),
      ),
    );
    return entries.length
      ? h("ul.entries", null, entries)
      : h("p.placeholder", null, "This run has asked and answered no question.");
  });
  return section("Questions", null, list);
}

/** @param {FullSession} session */
function body(session) {
  const { id } = session;
  const content = useData(`text ${id}`, [isLive(session)], () => ask(SessionText, { id })).data?.session;
  const text = (/** @type {string} */ title, /** @type {string | null | undefined} */ value) =>
    value && section(title, null, h("div.box.excerpt", { tabindex: 0 }, prose(value)));
  return [
    h(
      "div.meta",
      null,
      sessionBadge(session),
      session.status === "FAILED" && session.stopReason && h("span", null, reasonText(session.stopReason)),
      h("span.muted", null, `${CAUSES[session.cause]}, `, time(session.createdAt)),
      session.cardId && cardLinkById(session.cardId, session.boardId),
      session.labels.map(label),
      h("code.id", null, id),
    ),
    figures([
      ["Cost", money(session.usage.microUsd)],
      ["Tokens", shortCount(session.usage.tokens)],
      ["Time", runTime(session) ?? "Not started"],
      ["Whole tree", cost(totalUsage(session.tree.map(({ usage }) => usage))) ?? money(0)],
    ]),
    section("Tree", h("span.count", null, count(session.tree.length)), h("ul.rows", null, treeRows(session))),
    h("div.halves.uneven", null, notesView(session), questionsView(session)),
    text("Message", content?.message),
    text("Result", content?.result),
  ];
}

/** @param {string} id */
export function sessionView(id) {
  const loaded = useData(`session ${id}`, [tick], () => ask(SessionDetail, { id }));
  const session = loaded.data?.session;
  const missing = () =>
    emptyState("search", "No such run", h("p", null, "The link is wrong, or it is another organization’s."));
  return page(
    session ? `Run of ${session.agent}` : "Run",
    session &&
      isLive(session) &&
      h(
        "div.tools",
        null,
        button("Stop run", () => stopSession(session), { needs: "write" }),
      ),
    sheet(whenLoaded(loaded, ({ session }) => (session ? body(session) : missing()))),
  );
}
