// A run's output: the stretch of it that the page holds, and the latest line of each running card.
/** @import { OutputEntryInfoFragment as Entry } from "../contract/index.js" */
import { LatestOutput, SessionOutput, SessionOutputPage } from "../contract/index.js";
import { ask } from "./api.js";
import { boardState } from "./board.js";
import { follow, useKept, useLive } from "./live.js";
import { useViewer, whyNot } from "./viewer.js";

const FIRST_PAGE = 100;
const EARLIER_PAGE = 300;
/** In lines. The browser lays out only the groups that are near the screen. */
const GROUP_SIZE = 100;
const HELD_WHILE_FOLLOWING = 5_000;
const HELD_AT_MOST = 200_000;
const CHARACTERS_IN_A_LINE = 200;

/** @typedef {{ entries: Entry[], lines: number }} Group A group that changes is a new object. */

/** Colours, cursor moves and window titles. */
const ESCAPES = /\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~])/g;

/**
 * Text as a terminal would leave it. Of a progress bar, which returns to the start of its line, the last state stays.
 * @param {string} text
 */
export const withoutEscapes = (text) =>
  text
    .replace(ESCAPES, "")
    .split("\n")
    .map((line) => line.split("\r").findLast(Boolean) ?? "")
    .join("\n");

export const isToolUse = (/** @type {Pick<Entry, "kind">} */ { kind }) =>
  kind === "TOOL_CALL" || kind === "TOOL_RESULT";
const endsInsideALine = (/** @type {Entry} */ { kind, text }) => kind === "PROGRAM" && !text.endsWith("\n");

/** About how many lines it takes on the screen. */
const linesOf = (/** @type {Entry} */ entry) =>
  isToolUse(entry)
    ? 1
    : Math.max(1, entry.text.split("\n").length - 1, Math.floor(entry.text.length / CHARACTERS_IN_A_LINE));

/**
 * Adds entries at the end. A group ends only where a line does, unless that line goes on and on.
 * @param {Group[]} groups
 * @param {Entry[]} entries
 */
function append(groups, entries) {
  const last = groups.pop();
  let group = { entries: [...(last?.entries ?? [])], lines: last?.lines ?? 0 };
  for (const entry of entries) {
    const end = group.entries.at(-1);
    if (end && group.lines >= GROUP_SIZE * (endsInsideALine(end) ? 20 : 1)) {
      groups.push(group);
      group = { entries: [], lines: 0 };
    }
    group.entries.push(entry);
    group.lines += linesOf(entry);
  }
  if (group.entries.length) groups.push(group);
  return groups;
}

/** An unbroken stretch of a run's output. It opens at the end, and grows at both ends. */
export class OutputWindow {
  /** @type {Group[]} */
  groups = [];
  hasEarlier = false;
  /** Whether the reader is at the end. If not, nothing that they may be reading is dropped. */
  following = true;
  /** @type {"live" | "ended" | "too far behind"} */
  state = "live";
  /** @type {Error | undefined} */
  error;
  #id;
  #closed;
  #subscription = new AbortController();
  #readingEarlier = false;

  /**
   * @param {string} id The session's.
   * @param {AbortSignal} closed
   */
  constructor(id, closed) {
    this.#id = id;
    this.#closed = closed;
  }

  /** Starts again from the newest entries. */
  async openAtEnd() {
    const page = (await ask(SessionOutputPage, { id: this.#id, last: FIRST_PAGE })).session?.output;
    this.#subscription.abort();
    const subscription = (this.#subscription = new AbortController());
    Object.assign(this, { state: "live", following: true, hasEarlier: page?.pageInfo.hasPreviousPage ?? false });
    this.groups = append([], page?.nodes ?? []);
    let after = page?.pageInfo.endCursor;
    follow(SessionOutput, () => ({ sessionId: this.#id, after }), {
      signal: AbortSignal.any([this.#closed, subscription.signal]),
      next: ({ sessionOutput: { entries, cursor, ended } }) => {
        after = cursor;
        if (entries.length) append(this.groups, entries);
        if (ended) this.state = "ended";
        this.#bound();
        if (this.state !== "live") subscription.abort();
      },
      refused: (error) => (this.error = error),
    });
    return this;
  }

  /** Whether it added any. */
  async readEarlier() {
    const first = this.groups[0]?.entries[0];
    if (!first || !this.hasEarlier || this.#readingEarlier) return false;
    this.#readingEarlier = true;
    try {
      const variables = { id: this.#id, last: EARLIER_PAGE, before: first.cursor };
      const page = (await ask(SessionOutputPage, variables)).session?.output;
      if (!page || first !== this.groups[0]?.entries[0]) return false;
      const end = page.nodes.at(-1);
      const restOfLine = end && endsInsideALine(end) ? (this.groups.shift()?.entries ?? []) : [];
      this.groups.unshift(...append([], [...page.nodes, ...restOfLine]));
      this.hasEarlier = page.pageInfo.hasPreviousPage;
      return true;
    } finally {
      this.#readingEarlier = false;
    }
  }

  #bound() {
    let lines = this.groups.reduce((sum, group) => sum + group.lines, 0);
    if (!this.following && lines > HELD_AT_MOST && this.state === "live") this.state = "too far behind";
    while (this.following && lines - (this.groups[0]?.lines ?? 0) > HELD_WHILE_FOLLOWING) {
      lines -= this.groups.shift()?.lines ?? 0;
      this.hasEarlier = true;
    }
  }
}

export const useOutputWindow = (/** @type {string} */ id) =>
  useKept(`output ${id}`, (closed) => new OutputWindow(id, closed));

/** False until the key's rights are known, so that nothing is asked for that would be refused. */
export const mayReadContent = () => useViewer() !== undefined && !whyNot("content");

/**
 * What a tool was called with, in a line: its command or path if it has one.
 * @param {string} text Its arguments as JSON, or only their start.
 */
export function gistOfCall(text) {
  const quoted = /"(?:command|cmd|file_path|path|pattern|url|query|question)":\s*"((?:[^"\\]|\\.)*)/.exec(text)?.[1];
  return quoted?.replace(/\\[nt]/g, " ").replace(/\\(["\\/])/g, "$1") ?? text;
}

export const toolName = (/** @type {string | null} */ tool) => tool?.replace(/^mcp__\w+?__/, "") ?? "Tool";

/**
 * The latest line of the run that works on a card of the selected board.
 * @param {string} cardId
 * @param {string} [sessionId] Which of its runs.
 */
export function useLatestLine(cardId, sessionId) {
  const { board } = boardState();
  if (!board || !mayReadContent()) return undefined;
  const lines = useLive(LatestOutput, { board: board.id }).data?.latestOutput;
  const line = lines?.findLast((line) => (sessionId ? line.sessionId === sessionId : line.cardId === cardId));
  if (!line) return undefined;
  return line.kind === "TOOL_CALL" ? `${toolName(line.tool)} ${gistOfCall(line.text)}` : withoutEscapes(line.text);
}
