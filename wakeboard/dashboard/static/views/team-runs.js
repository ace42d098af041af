// The team's runs, newest first, a page at a time.
/** @import { SessionInfoFragment as Session, SessionStatus } from "../contract/index.js" */
import { Sessions } from "../contract/index.js";
import { ask } from "../core/api.js";
import { findCard } from "../core/boards.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, words } from "../core/format.js";
import { param, setParams } from "../core/route.js";
import { useAgents, useStamp } from "../core/team.js";
import { button, rowsOr, section, select, whenLoaded } from "../parts/components.js";
import { CAUSES, sessionRow } from "../parts/sessions.js";

const PAGE_SIZE = 25;

/** @type {SessionStatus[]} */
const STATUSES = ["RUNNING", "QUEUED", "COMPLETED", "FAILED", "CANCELLED"];

/**
 * For the cursor of each page that was turned to, that of the page before it.
 * @type {Map<string, string>}
 */
const newerPages = new Map();

/** @param {Session} session */
export const subjectOf = (session) => findCard(session.cardId, session.boardId)?.title ?? CAUSES[session.cause];

/** @param {{ hasNextPage: boolean, endCursor: string | null }} pageInfo */
function pageButtons({ hasNextPage, endCursor }) {
  const after = param("after");
  const older = () => {
    if (endCursor !== after) newerPages.set(endCursor ?? "", after);
    setParams({ after: endCursor });
  };
  const newer = () => setParams({ after: newerPages.get(after) });
  return h(
    "div.section-tools",
    null,
    after && button(newerPages.has(after) ? "Newer runs" : "Newest runs", newer, { key: "newer" }),
    hasNextPage && button("Older runs", older, { key: "older" }),
  );
}

export function runsSection() {
  const [agent, after] = [param("agent") || null, param("after") || null];
  const status = STATUSES.find((each) => each === param("status"));
  // One key for all pages, so that the list keeps its place on the screen while the next one is read.
  const runs = useData("runs", [useStamp("sessions"), agent, status, after], () =>
    ask(Sessions, { agent, status: status && [status], after, newestFirst: true, first: PAGE_SIZE }),
  );
  const agents = [["", "All agents"], ...(useAgents().data ?? []).map(({ name }) => [name, name])];
  const statuses = [["", "Any status"], ...STATUSES.map((each) => [each, words(each)])];
  const none = agent || status || after ? "No run matches." : "No runs yet. Assign a card to start one.";
  return section(
    "Runs",
    [
      runs.data && h("span.count", null, count(runs.data.sessions.totalCount)),
      h(
        "div.section-tools",
        null,
        select("Runs of", agent ?? "", agents, (agent) => setParams({ agent, after: null })),
        select("Status of runs", status ?? "", statuses, (status) => setParams({ status, after: null })),
      ),
    ],
    // Rows of another page or filter must not pass for the ones that could not be read.
    whenLoaded(runs.error ? { error: runs.error } : runs, ({ sessions }) => [
      rowsOr(
        sessions.nodes.map((run) => sessionRow(run, { about: subjectOf(run) })),
        none,
      ),
      pageButtons(sessions.pageInfo),
    ]),
  );
}
