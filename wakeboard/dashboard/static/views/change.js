// A card's change: its diff by file, and beside it the check and a person's answer.
/** @import { CardDiffQuery, CardDetailQuery } from "../contract/index.js" */
import { requestChanges } from "../actions/changes.js";
import { approveCard, rejectCard } from "../actions/gates.js";
import { CardDiff, CardCheck } from "../contract/index.js";
import { ask } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, plural } from "../core/format.js";
import { useKept } from "../core/live.js";
import { redraw } from "../core/render.js";
import { linkTo } from "../core/route.js";
import { whyNot } from "../core/viewer.js";
import { inPlainWords } from "../core/wording.js";
import { changeWarnings, checkBadge, shortCommit, stateBadge } from "../parts/change.js";
import { button, cardLink, emptyState, page, section, whenLoaded } from "../parts/components.js";
import { diffView, lineCounts } from "../parts/diff.js";
import { markdown } from "../parts/markdown.js";
import { printedView } from "../parts/output.js";
import { useCard } from "./card-data.js";

/**
 * @typedef {NonNullable<CardDetailQuery["card"]>} Card
 * @typedef {NonNullable<Card["change"]>} Change
 * @typedef {NonNullable<NonNullable<CardDiffQuery["card"]>["change"]>} Diff
 * @typedef {{ diff: Diff, view: ReturnType<typeof diffView> }} Shown
 */

/**
 * The diff stays as it is while a person reads it. A newer commit waits until they ask for it.
 * @param {Card} card
 * @param {Change} change
 */
function useDiff({ id }, { head }) {
  const reader = useKept(`reader of ${id}`, () => ({ wants: head, isEmpty: true }));
  if (reader.isEmpty) reader.wants = head; // There is nothing to read yet, so nothing to interrupt.
  const loaded = useData(`diff ${id} ${reader.wants}`, [], async (/** @type {Shown | undefined} */ earlier) => {
    if (earlier) return earlier; // Each read is an entry in the audit log.
    const diff = (await ask(CardDiff, { id })).card?.change;
    if (!diff) throw new Error("This card no longer has a change.");
    return { diff, view: diffView(diff.patch ?? "", diff.files) };
  });
  reader.isEmpty = !loaded.data?.diff.files.length;
  const showNewest = () => ((reader.wants = head), redraw());
  return { loaded, showNewest };
}

/**
 * @param {Card} card
 * @param {Change} change
 */
function checkView({ id }, change) {
  const { check } = change;
  if (!check) return section("Check", null, h("p.muted", null, "No check has run on it yet."));
  const read = () => ask(CardCheck, { id });
  const output = useData(`check ${id}`, [check.head, check.passed, change.state], read).data?.card?.change?.check
    ?.output;
  return section(
    "Check",
    checkBadge(change),
    check.outputCut && h("p.muted", null, "Only the end of its output was kept."),
    output ? printedView("The check’s output", output) : whyNot("content") && h("p.muted", null, whyNot("content")),
  );
}

/**
 * @param {Card} card
 * @param {Change} change
 */
function answersView(card, change) {
  const awaitsApproval = card.waiting?.reason === "APPROVAL";
  return h(
    "div.tools",
    null,
    awaitsApproval &&
      button("Approve", () => approveCard(card), { key: "approve", class: "primary", needs: "approve" }),
    !change.running && button("Request changes", () => requestChanges(card), { key: "request", needs: "write" }),
    awaitsApproval && button("Reject", () => rejectCard(card), { key: "reject", class: "ghost", needs: "approve" }),
  );
}

/** @param {Diff} diff */
function filesView({ files }) {
  /** @param {string} path */
  function jumpTo(path) {
    const file = document.querySelector(`.file[data-path="${CSS.escape(path)}"]`);
    file?.setAttribute("open", "");
    file?.scrollIntoView();
    file?.querySelector("summary")?.focus({ preventScroll: true });
  }
  const rows = files.map((file) =>
    h(
      "li",
      null,
      button([h("span.clip", null, file.path), lineCounts(file)], () => jumpTo(file.path), { class: "ghost" }),
    ),
  );
  return h("div.file-index", null, section("Files", null, h("ul", null, rows)));
}

/**
 * @param {Card} card
 * @param {Change} change
 */
function body(card, change) {
  const { loaded, showNewest } = useDiff(card, change);
  const shown = loaded.data?.diff;
  const isPresent = shown?.head === change.head;
  const outdated = h(
    "div.notice.waiting",
    { role: "alert", "data-tone": "warn" },
    h("p", null, "The agent has made a newer commit than the one shown."),
    h("div.tools", null, button("Show the new diff", showNewest)),
  );
  const summary = h(
    "div.change-side",
    null,
    cardLink(card),
    h("div.meta", null, stateBadge(change), shown?.head && shortCommit(shown.head), plural(change.fileCount, "file")),
    change.landedAs && change.state === "LANDED" && h("p", null, "It landed as ", shortCommit(change.landedAs), "."),
    card.waiting?.reason === "LANDING" &&
      h(
        "p.muted",
        null,
        inPlainWords(card.waiting.message),
        " ",
        h("a", { href: linkTo("/landing") }, "See the queue"),
      ),
    changeWarnings(change),
    shown && (isPresent ? answersView(card, change) : outdated),
    checkView(card, change),
    card.noteHtml && section("Note", null, markdown(card.noteHtml)),
    shown && shown.files.length > 1 && useKept(`files ${card.id} ${shown.head}`, () => filesView(shown)),
  );
  const diff = whenLoaded(loaded, ({ diff: { patch, patchCut, files, fileCount, base, head }, view }) => [
    patch === null &&
      h("p.notice", { "data-tone": "neutral" }, whyNot("content") ?? "The diff’s text has been erased."),
    (patchCut || fileCount > files.length) &&
      h(
        "p.notice",
        { "data-tone": "warn" },
        `This is only the start of a diff of ${count(fileCount)} files. For all of it, run `,
        h("code", null, `git diff ${base?.slice(0, 12)} ${head?.slice(0, 12)}`),
      ),
    fileCount ? view : h("p.placeholder", null, "It changes no file."),
  ]);
  return h(
    "div.scroller",
    { tabindex: 0 },
    h("div.change", null, summary, h("section.change-diff", { "aria-label": "Diff" }, diff)),
  );
}

/** @param {string} id The card's. */
export function changeView(id) {
  const detail = useCard(id);
  const card = detail.data?.card;
  return page(
    card ? `Change of #${card.number}` : "Change",
    null,
    whenLoaded(detail, ({ card }) =>
      card?.change?.head
        ? body(card, card.change)
        : emptyState(
            "search",
            card ? "No change yet" : "No such card",
            card && h("p", null, "A card has a diff once a run in a git worktree has ended."),
          ),
    ),
  );
}
