import { boardState } from "../core/board.js";
import { h } from "../core/dom.js";
import { closeCard, param } from "../core/route.js";
import { move } from "./board-input.js";
import { arrived, lazyAction } from "./lazy.js";

const SHORTCUTS = [
  ["New card", "C"],
  ["Search", "/"],
  ["Go from card to card", "←", "↑", "↓", "→"],
  ["Open the card, close it", "Enter", "Esc"],
  ["Move it one column", "Shift ←", "Shift →"],
  ["Move it to a column", "1", "…", "6"],
  ["Edit it", "E"],
  ["Assign it", "A"],
  ["Send a form or a comment", "Ctrl Enter"],
];

const shortcutList = () =>
  h(
    "dl.shortcuts",
    null,
    SHORTCUTS.map(([what, ...keys]) => [
      h("dt", null, what),
      h(
        "dd",
        null,
        keys.map((key) => h("kbd", null, key)),
      ),
    ]),
  );

export const showShortcuts = () =>
  lazyAction(({ openDialog }) => openDialog({ title: "Keyboard shortcuts", content: shortcutList }));

/**
 * The keys that work anywhere. The arrows on a tile are in board-input.js.
 * @param {KeyboardEvent} event
 */
export function onShortcut(event) {
  if (arrived?.dialogIsOpen() || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const target = /** @type {Element} */ (event.target);
  const { cards } = boardState();
  const card = cards.get(target.id) ?? cards.get(param("card"));
  if (event.key === "Escape" && param("card")) closeCard();
  else if (event.key === "ArrowDown" && target.matches("body, #search, .nav a, .stage, .tiles")) focus(".tile");
  else if (event.repeat || target.matches("input, textarea, select")) return;
  else if (card && event.key === "e") lazyAction(({ editCard }) => editCard(card.id));
  else if (card && event.key === "a") lazyAction(({ chooseAssignee }) => chooseAssignee(card));
  else if (card && /^[1-6]$/.test(event.key)) move(card.id, (places) => places[Number(event.key) - 1]);
  else if (event.key === "c" && boardState().board) lazyAction(({ createCard }) => createCard());
  else if (event.key === "/") focus("#search");
  else if (event.key === "?") showShortcuts();
  else return;
  event.preventDefault();
}

/** @param {string} selector */
const focus = (selector) => /** @type {HTMLElement | null} */ (document.querySelector(selector))?.focus();
