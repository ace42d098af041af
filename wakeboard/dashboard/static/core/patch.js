// Reading git's unified diff.

/**
 * @typedef {{ kind: "added" | "removed" | "same" | "heading", text: string, before?: number, after?: number }} Line
 * @typedef {{ path: string, remarks: string[], lines: Line[] }} FileDiff `remarks` are such as "new file".
 */

const C_ESCAPES = /** @type {Record<string, string>} */ ({ t: "\t", n: "\n", r: "\r" });

/**
 * Git quotes an unusual path, and may write its bytes in octal.
 * @param {string} path
 */
function unquoted(path) {
  if (!path.startsWith('"')) return path;
  const decoded = (/** @type {string} */ octal) =>
    new TextDecoder().decode(Uint8Array.from(octal.split("\\").slice(1), (digits) => parseInt(digits, 8)));
  return path
    .slice(1, -1)
    .replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal, letter) =>
      octal ? decoded(octal) : (C_ESCAPES[letter] ?? letter),
    );
}

/**
 * Reads a line between a file's `diff --git` and its first hunk.
 * @param {FileDiff} file
 * @param {string} line
 */
function readHeader(file, line) {
  const [, what, value] = /^(new file mode|deleted file mode|new mode|rename from|rename to) (.*)/s.exec(line) ?? [];
  const special = { 100755: ", executable", 120000: ", symbolic link", 160000: ", submodule" }[value] ?? "";
  if (what === "rename to") file.path = unquoted(value);
  else if (what === "rename from") file.remarks.push(`renamed from ${unquoted(value)}`);
  else if (what === "new file mode") file.remarks.push(`new${special}`);
  else if (what === "deleted file mode") file.remarks.push("deleted");
  else if (what === "new mode") file.remarks.push(`mode ${value}`);
}

/** @param {string} patch */
export function parsePatch(patch) {
  /** @type {FileDiff[]} */
  const files = [];
  let [before, after] = [0, 0];
  for (const line of patch ? patch.replace(/\n$/, "").split("\n") : []) {
    if (line.startsWith("diff --git ")) {
      // The path is there twice, and may hold spaces. If the two differ, `rename to` follows.
      const both = line.slice("diff --git ".length);
      files.push({ path: unquoted(both.slice((both.length + 1) / 2)).slice("b/".length), remarks: [], lines: [] });
      continue;
    }
    if (!files.length) files.push({ path: "Patch", remarks: [], lines: [] });
    const file = files[files.length - 1];
    const hunk = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) [before, after] = [Number(hunk[1]), Number(hunk[2])];
    if (!hunk && !file.lines.length) readHeader(file, line);
    else if (line.startsWith("+")) file.lines.push({ kind: "added", text, after: after++ });
    else if (line.startsWith("-")) file.lines.push({ kind: "removed", text, before: before++ });
    else if (line.startsWith(" ")) file.lines.push({ kind: "same", text, before: before++, after: after++ });
    else file.lines.push({ kind: "heading", text: line });
  }
  return files;
}
