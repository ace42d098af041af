// Archiving cards and boards, and undoing it.
/** @import { BoardInfoFragment } from "../contract/index.js" */
/** @import { Card } from "../core/board.js" */
import { ArchiveBoard, ArchiveCard, ArchiveCards, UnarchiveBoard, UnarchiveCard } from "../contract/index.js";
import { h } from "../core/dom.js";
import { plural } from "../core/format.js";
import { button } from "../parts/components.js";
import { openDialog } from "../parts/dialog.js";
import { textField } from "../parts/fields.js";
import { toast } from "../parts/toast.js";
import { report, write } from "./write.js";

const DAY_MS = 86_400_000;

/** @param {Pick<Card, "id" | "number" | "status" | "archivedAt">} card */
export function archiveButton({ id, number, status, archivedAt }) {
  if (status !== "DONE") return null;
  const act = archivedAt
    ? () => report(write(UnarchiveCard, { cardId: id }), `#${number} is back on the board.`)
    : () => report(write(ArchiveCard, { cardId: id }), `#${number} is archived.`);
  const text = archivedAt ? "Unarchive" : "Archive";
  return button(text, act, { key: text, class: "ghost", needs: "write" });
}

/** @param {string} board */
export const archiveOldCards = (board) =>
  openDialog({
    title: "Archive old cards",
    action: "Archive",
    content: () => [
      textField("Done more than this many days ago", "days", {
        type: "number",
        min: 0,
        max: 36_500,
        value: "14",
        required: true,
      }),
      h("p.muted", null, "They leave the board, and stay in its history, search and exports."),
    ],
    async submit({ days }) {
      const doneBefore = new Date(Date.now() - Number(days) * DAY_MS).toISOString();
      let archived = 0;
      for (let hasMore = true; hasMore;) {
        const batch = await write(ArchiveCards, { board, doneBefore });
        archived += batch.count;
        hasMore = batch.hasMore;
      }
      toast(archived ? `Archived ${plural(archived, "card")}.` : "No card has been done for that long.", "good");
    },
  });

/** @param {string} board */
const archiveBoard = (board) =>
  openDialog({
    title: "Archive this board",
    action: "Archive board",
    content: () =>
      h(
        "p",
        null,
        "It leaves the list of boards and Needs you. Its cards and schedules start nothing until you unarchive it.",
      ),
    submit: () => write(ArchiveBoard, { board }),
  });

/** @param {Pick<BoardInfoFragment, "id" | "archivedAt">} board */
export const archiveBoardButton = ({ id, archivedAt }) =>
  archivedAt
    ? button("Unarchive board", () => report(write(UnarchiveBoard, { board: id }), "The board is back."), {
        key: "unarchive",
        needs: "write",
      })
    : button("Archive board", () => archiveBoard(id), { key: "archive", needs: "write" });
