// A diff, file by file.
/** @import { FileDiff, Line } from "../core/patch.js" */
import { h, patch } from "../core/dom.js";
import { count } from "../core/format.js";
import { parsePatch } from "../core/patch.js";

/** @typedef {{ path: string, added: number | null, removed: number | null }} FileChange */

const GROUP_SIZE = 100;
/** Files past this many lines in all start folded, and are drawn when they are opened. */
const OPEN_LINES = 10_000;
/** These could hide or reorder code before the eyes of whoever approves it. */
const INVISIBLE = /[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060\u2066-\u2069\ufeff\u{e0000}-\u{e007f}]/gu;

const visible = (/** @type {string} */ text) =>
  text.replace(
    INVISIBLE,
    (character) => `⟨U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}⟩`,
  );

/** @param {Pick<FileChange, "added" | "removed">} change */
export const lineCounts = ({ added, removed }) =>
  added === null
    ? h("span.muted", null, "binary")
    : h(
        "span.line-counts",
        null,
        h("span", { "data-tone": "good" }, `+${count(added)}`),
        " ",
        h("span", { "data-tone": "bad" }, `−${count(removed ?? 0)}`),
      );

const TAGS = { added: "ins", removed: "del", same: "div", heading: "div.hunk" };

/** @param {Line} line */
const lineView = ({ kind, text, before, after }) =>
  h(
    TAGS[kind],
    {
      "data-numbers": String(before ?? "").padStart(5) + String(after ?? "").padStart(6),
      "data-number": String(after ?? before ?? "").padStart(5),
    },
    visible(text.replace(/\r$/, "")),
  );

/** @param {Line[]} lines */
const linesView = (lines) =>
  Array.from({ length: Math.ceil(lines.length / GROUP_SIZE) }, (_, index) => {
    const group = lines.slice(index * GROUP_SIZE, (index + 1) * GROUP_SIZE);
    return h("div.lines", { style: { "--lines": group.length } }, group.map(lineView));
  });

/**
 * @param {FileDiff} file
 * @param {FileChange | undefined} change
 * @param {boolean} open
 */
function fileView({ path, remarks, lines }, change, open) {
  const fill = (/** @type {any} */ details) =>
    details.open && !details.lastChild.firstChild && patch(details.lastChild, linesView(lines));
  return h(
    "details.file",
    { open, "data-path": path, onmount: fill, ontoggle: ({ target }) => fill(target) },
    h(
      "summary",
      null,
      h("span.path", null, visible(path)),
      remarks.map((remark) => h("span.muted", null, visible(remark))),
      change && lineCounts(change),
    ),
    h("div.diff", null),
  );
}

/**
 * It is costly to make, so keep the result for as long as the change is the same.
 * @param {string} text The patch, which may be only the start of the diff.
 * @param {FileChange[]} changes
 */
export function diffView(text, changes) {
  const files = parsePatch(text);
  const byPath = new Map(changes.map((change) => [change.path, change]));
  const named = new Set(files.flatMap(({ path, remarks }) => [path, ...remarks]));
  const unseen = changes.filter(({ path }) => !named.has(path) && !named.has(`renamed from ${path}`));
  let room = OPEN_LINES;
  return h(
    "div.files",
    null,
    files.map((file) => {
      const open = file.lines.length <= room;
      room -= open ? file.lines.length : 0;
      return fileView(file, byPath.get(file.path), open);
    }),
    unseen.map((change) =>
      h(
        "div.file",
        { "data-path": change.path },
        h(
          "p",
          null,
          h("span.path", null, visible(change.path)),
          h("span.muted", null, "not shown"),
          lineCounts(change),
        ),
      ),
    ),
  );
}
