// One run: its output, the tree that it belongs to, and what that tree's agents told each other.
/** @import { SessionDetailQuery, SessionInfoFragment as Session, SessionNotesQuery } from "../contract/index.js" */
/** @import { Child } from "../core/dom.js" */
import { stopSession } from "../actions/team.js";
import { SessionChanged, SessionDetail, SessionNotes, SessionQuestions, SessionText } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { cost, count, money, plural, shortCount, totalUsage, words } from "../core/format.js";
import { useLive } from "../core/live.js";
import { param, setParams } from "../core/route.js";
import { whyNot } from "../core/viewer.js";
import { badge, button, cardLinkById, emptyState, figures, label, page, person, prose } from "../parts/components.js";
import { section, select, sheet, time, whenLoaded } from "../parts/components.js";
import { icon } from "../parts/icons.js";
import { lastLinesView, outputView } from "../parts/output.js";
import { CAUSES, howItEnded, isLive, runTime, sessionBadge, sessionRow } from "../parts/sessions.js";

/** @typedef {NonNullable<SessionDetailQuery["session"]>} FullSession */

/** @typedef {SessionNotesQuery["allNotes"]["nodes"][number] & { scope: "TREE" | "BOARD" }} Note */

/** @type {Map<string, Parameters<typeof badge>[1]>} */
const KIND_TONES = new Map([
  ["finding", "accent"],
  ["question", "warn"],
  ["decision", "good"],
  ["verdict", "bad"],
]);

/** Is a new object after each change to the run, its tree, its questions or its notes. */
const useVersion = (/** @type {string} */ id) => useLive(SessionChanged, { id }).data;

const hidden = () => h("p.muted", null, whyNot("content"));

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
 * @param {Note} note
 * @param {boolean} own
 */
const noteRow = (note, own) =>
  h(
    "li",
    {
      key: `${note.scope} ${note.number}`,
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
      note.scope === "BOARD" && h("span.chip", null, "Board-wide"),
      own && h("span.chip", null, "This run"),
      time(note.createdAt),
    ),
    note.text === null ? hidden() : prose(note.text),
    Boolean(note.tags?.length) && h("div.chips", null, note.tags?.map(label)),
  );

/**
 * Notes are only added, so it reads each of them once.
 * @param {string} id
 * @param {Note["scope"]} scope
 */
function useNotebook(id, scope) {
  const readPage = async (/** @type {string | null} */ after) =>
    (await ask(SessionNotes, { id, scope, after })).allNotes;
  const { data, error } = useData(`notes ${scope} ${id}`, [useVersion(id)], (earlier) => readAll(readPage, earlier));
  const replacements = new Map(data?.nodes.map(({ supersedes, number }) => [supersedes, number]));
  return {
    error,
    data: data?.nodes.map((note) => ({ ...note, scope, supersededBy: replacements.get(note.number) ?? null })),
  };
}

/**
 * The tree's own notes, and those that its runs wrote for the whole board, oldest first.
 * @param {FullSession} session
 */
function useNotes({ id, boardId, tree }) {
  const own = useNotebook(id, "TREE");
  const shared = boardId ? useNotebook(id, "BOARD") : { data: [], error: undefined };
  const members = new Set(tree.map((session) => session.id));
  const byMembers = shared.data?.filter(({ sessionId }) => members.has(sessionId ?? ""));
  const notes = own.data && byMembers && [...own.data, ...byMembers];
  return {
    data: notes?.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt)),
    error: own.error ?? shared.error,
  };
}

/** @param {FullSession["noteReads"][number]} read */
const readRow = ({ at, scope, count: shown, newest }) =>
  h(
    "li.own",
    { key: `read ${scope} ${at}`, "data-tone": "neutral" },
    h(
      "div.meta",
      null,
      shown ? `Read ${plural(shown, "note")}, up to note ${newest}` : "Looked for notes, and was shown none",
      scope === "BOARD" && h("span.chip", null, "Board-wide"),
      h("span.chip", null, "This run"),
      time(at),
    ),
  );

/** @param {FullSession} session */
function notesView(session) {
  const { id } = session;
  const loaded = useNotes(session);
  const choice = (/** @type {"kind" | "agent"} */ name) => {
    const values = [...new Set(loaded.data?.map((note) => note[name]))].sort();
    const options = [["", `Any ${name}`], ...values.map((value) => [value, value])];
    return select(`Filter by ${name}`, param(name), options, (value) => setParams({ [name]: value }));
  };
  const timeline = whenLoaded(loaded, (notes) => {
    const [kind, agent] = [param("kind"), param("agent")];
    const shown = notes.filter((note) => (!kind || note.kind === kind) && (!agent || note.agent === agent));
    const reads = kind || (agent && agent !== session.agent) ? [] : session.noteReads;
    const steps = [
      ...shown.map((note) => ({ at: note.createdAt, row: noteRow(note, note.sessionId === id) })),
      ...reads.map((read) => ({ at: read.at, row: readRow(read) })),
    ].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    if (steps.length)
      return h(
        "ol.timeline",
        null,
        steps.map(({ row }) => row),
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
  const ending = howItEnded(session);
  return [
    session.status === "FAILED" &&
      h(
        "section.notice.waiting",
        { "aria-label": "Failure", "data-tone": "bad" },
        h("strong", null, icon("alert"), ending ?? "The run failed"),
        lastLinesView(id),
      ),
    h(
      "div.meta",
      null,
      sessionBadge(session),
      session.status === "CANCELLED" && ending && h("span", null, ending),
      h("span.muted", null, `${CAUSES[session.cause]}, `, time(session.createdAt)),
      session.cardId && cardLinkById(session.cardId, session.boardId),
      session.labels.map(label),
      h("code.id", null, id),
    ),
    outputView(session),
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
    !isLive(session) && whyNot("content") && section("Result", null, hidden()),
  ];
}

/** @param {string} id */
export function sessionView(id) {
  const loaded = useData(`session ${id}`, [useVersion(id)], () => ask(SessionDetail, { id }));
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
