// A run's output in a box that follows its end until the reader scrolls, and the last lines of a run that failed.
/** @import { OutputEntryInfoFragment as Entry, SessionInfoFragment as Session } from "../contract/index.js" */
/** @import { View } from "../core/dom.js" */
/** @import { Group, OutputWindow } from "../core/output.js" */
import { SessionOutputPage, SessionText } from "../contract/index.js";
import { ask } from "../core/api.js";
import { useData } from "../core/data.js";
import { h, patch } from "../core/dom.js";
import { count } from "../core/format.js";
import { gistOfCall, isToolUse, mayReadContent, toolName, useOutputWindow, withoutEscapes } from "../core/output.js";
import { redraw } from "../core/render.js";
import { whyNot } from "../core/viewer.js";
import { explain } from "../core/wording.js";
import { button, section, whenLoaded } from "./components.js";
import { isLive } from "./sessions.js";
import { toast } from "./toast.js";

const LAST_LINES = 12;
const GIST_CHARACTERS = 200;
const AT_THE_END_PX = 4;

/** @param {string} text A tool's arguments. */
function readableArguments(text) {
  try {
    const named = Object.entries(JSON.parse(text));
    return named
      .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join("\n");
  } catch {
    return text; // Not every tool takes JSON, and long arguments are split between entries.
  }
}

/**
 * Folded to a line. The rest is drawn only when it is opened.
 * @param {Entry} entry
 */
function toolRow({ number, kind, tool, text }) {
  const isCall = kind === "TOOL_CALL";
  const gist = (isCall ? gistOfCall(text) : withoutEscapes(text.slice(0, 2 * GIST_CHARACTERS))).slice(
    0,
    GIST_CHARACTERS,
  );
  const whole = () => (isCall && text.startsWith("{") ? readableArguments(text) : withoutEscapes(text));
  /** @param {any} event */
  function ontoggle({ target }) {
    patch(target.lastChild, whole());
    target.scrollIntoView({ block: "nearest" });
  }
  return h(
    "details.tool",
    { key: number, ontoggle },
    h("summary.clip", null, h(isCall ? "strong" : "span", null, isCall ? toolName(tool) : "Result"), " ", gist),
    h("pre", null),
  );
}

/** @param {Entry[]} entries */
function rows(entries) {
  /** @type {Entry[]} */
  const joined = [];
  for (const entry of entries) {
    const last = joined.at(-1);
    if (last?.kind === "PROGRAM" && entry.kind === "PROGRAM" && !entry.omittedBefore) last.text += entry.text;
    else joined.push({ ...entry });
  }
  return joined.flatMap((entry) => [
    entry.omittedBefore > 0 &&
      h(
        "p.omitted",
        { key: entry.number },
        `The run printed too much to keep. Entries left out here: ${count(entry.omittedBefore)}.`,
      ),
    isToolUse(entry)
      ? toolRow(entry)
      : h(entry.kind === "SAID" ? "p.said" : "pre", { key: `text ${entry.number}` }, withoutEscapes(entry.text)),
  ]);
}

/** @type {WeakMap<Group, View>} */
const drawn = new WeakMap();

/** @param {Group} group */
function groupView(group) {
  const { entries, lines } = group;
  const view =
    drawn.get(group) ?? h("div.lines", { key: entries[0].number, style: { "--lines": lines } }, rows(entries));
  drawn.set(group, view);
  return view;
}

const distanceToEnd = (/** @type {Element} */ box) => box.scrollHeight - box.scrollTop - box.clientHeight;

/**
 * Adds a page at the top, and leaves the lines on the screen where they are. Not every browser does that by itself.
 * @param {OutputWindow} output
 * @param {Element} box
 */
async function showEarlier(output, box) {
  output.following = false;
  if (!(await output.readEarlier().catch((error) => toast(explain(error), "bad")))) return;
  // The first group may be drawn anew, with the start of its first line.
  const anchor = box.querySelector(".lines + .lines") ?? box.querySelector(".output-end");
  const offset = () => (anchor?.getBoundingClientRect().top ?? 0) - box.getBoundingClientRect().top;
  const before = offset();
  redraw();
  requestAnimationFrame(() => anchor?.isConnected && box.scrollBy(0, offset() - before));
}

/** @param {OutputWindow} output */
function outputBox(output) {
  const box = () => /** @type {HTMLElement} */ (document.getElementById("output"));

  /** @param {HTMLElement} element */
  function watch(element) {
    let lastTop = 0;
    function keepAtEnd() {
      if (!output.following) return;
      element.scrollTop = element.scrollHeight;
      lastTop = element.scrollTop;
    }
    const observer = new ResizeObserver(keepAtEnd);
    for (const each of [element, ...element.children]) observer.observe(each);
    // Whoever unfolds a tool call wants to read it.
    element.addEventListener("toggle", () => ((output.following = false), redraw()), { capture: true });
    element.addEventListener("scroll", () => {
      const wentUp = element.scrollTop < lastTop;
      const atEnd = distanceToEnd(element) <= AT_THE_END_PX && output.state !== "too far behind";
      const following = atEnd || (output.following && !wentUp);
      lastTop = element.scrollTop;
      if (following !== output.following) redraw();
      output.following = following;
      if (!following && element.scrollTop < 3 * element.clientHeight) showEarlier(output, element);
    });
  }

  async function toEnd() {
    if (output.state === "too far behind") await output.openAtEnd().catch((error) => toast(explain(error), "bad"));
    output.following = true;
    box().scrollTop = box().scrollHeight;
    box().focus({ preventScroll: true });
    redraw();
  }

  return h(
    "div.output-frame",
    null,
    h(
      "div.output",
      // Not a live region: a screen reader would read every line aloud.
      { id: "output", role: "group", "aria-label": "Lines of output", tabindex: 0, onmount: watch },
      h(
        "div",
        null,
        output.hasEarlier && button("Show earlier output", () => showEarlier(output, box()), { class: "ghost" }),
        output.groups.map(groupView),
        h("p.output-end", null, output.state === "too far behind" && "Much more has been printed since."),
      ),
    ),
    !output.following &&
      button(output.state === "ended" ? "Go to the end" : "Follow", toEnd, { class: "follow", icon: "down" }),
  );
}

/** @param {Session} session */
export function outputView(session) {
  if (!mayReadContent()) return section("Output", null, h("p.placeholder", null, whyNot("content") ?? "Loading…"));
  const output = useOutputWindow(session.id);
  const opened = useData(`output ${session.id}`, [], async (earlier) => earlier ?? output.openAtEnd());
  const nothing = isLive(session) ? "Nothing yet." : "The server has no output of this run.";
  return section(
    "Output",
    isLive(session) && h("span.pulse"),
    output.error && h("p.notice", { "data-tone": "bad" }, explain(output.error)),
    whenLoaded(opened, () => (output.groups.length ? outputBox(output) : h("p.placeholder", null, nothing))),
  );
}

/**
 * The end of a long text, such as what a check printed, in a box that opens at its last lines.
 * @param {string} name
 * @param {string} text
 */
export const printedView = (name, text) =>
  h(
    "pre.printed",
    { key: text, role: "group", "aria-label": name, tabindex: 0, onmount: (box) => (box.scrollTop = box.scrollHeight) },
    withoutEscapes(text).trimEnd(),
  );

/**
 * How a failed run ended: its last lines or, if its gateway sent no output, the end of its result.
 * @param {string} id
 */
export function lastLinesView(id) {
  if (!mayReadContent()) return null;
  const { data } = useData(`last lines ${id}`, [], async (/** @type {string | undefined} */ earlier) => {
    if (earlier !== undefined) return earlier; // Each read is an entry in the audit log.
    const entries = (await ask(SessionOutputPage, { id, last: 2 * LAST_LINES })).session?.output?.nodes ?? [];
    const printed = entries.map(({ kind, text }) => (kind === "PROGRAM" ? text : kind === "SAID" ? `${text}\n` : ""));
    const text = printed.join("") || ((await ask(SessionText, { id })).session?.result ?? "");
    return text.trimEnd().split("\n").slice(-LAST_LINES).join("\n");
  });
  return data ? printedView("Last lines", data) : null;
}
