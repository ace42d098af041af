// The small components that all views share.
/** @import { Card } from "../core/board.js" */
/** @import { Child, Children, Props, View } from "../core/dom.js" */
/** @import { Right } from "../core/viewer.js" */
/** @import { IconName } from "./icons.js" */
import { boardState } from "../core/board.js";
import { findCard } from "../core/boards.js";
import { h } from "../core/dom.js";
import { fullTime, relativeTime } from "../core/format.js";
import { linkWith } from "../core/route.js";
import { whyNot } from "../core/viewer.js";
import { explain } from "../core/wording.js";
import { cardIcon, icon } from "./icons.js";
import { toast } from "./toast.js";

/**
 * The same name always gets the same colour.
 * @param {string} name
 */
function hue(name) {
  let hash = 7;
  for (const character of name) hash = (hash * 31 + (character.codePointAt(0) ?? 0)) % 9973;
  return { "--hue": (hash * 47) % 360 };
}

/** @param {string} name */
export const avatar = (name) =>
  h("span.avatar", { style: hue(name), "aria-hidden": "true", "data-initial": [...name][0] });

/** @param {string} name */
export const person = (name) => h("span.person", null, avatar(name), h("span.clip", null, name));

/** @param {string} name */
export const label = (name) => h("span.chip.label", { style: hue(name) }, h("span.clip", null, name));

/**
 * @param {string} text
 * @param {"neutral" | "good" | "warn" | "bad" | "accent"} [tone]
 */
export const badge = (text, tone = "neutral") => h("span.badge", { "data-tone": tone }, text);

/** @param {number} value */
export const priority = (value) =>
  value !== 0 &&
  h(
    "span.chip.priority",
    { class: value > 0 && "high", title: "The highest priority goes first" },
    icon(value > 0 ? "up" : "down"),
    `Priority ${value}`,
  );

/** @param {string} at */
export const time = (at) => h("time.muted", { datetime: at, title: fullTime(at) }, relativeTime(at));

/** @param {string} text Shown as it was written, line breaks included. */
export const prose = (text) => h("p.prose", null, text);

/** @typedef {Props & { icon?: IconName, needs?: Right }} ButtonOptions A button that writes says what it `needs`. */

/**
 * Where the key lacks the right, the button looks disabled, and pressing it says why.
 * @param {Child} content
 * @param {ButtonOptions} options
 */
function anyButton(content, { icon: name, needs, ...props }) {
  const refusal = needs && whyNot(needs);
  const refuse = (/** @type {Event} */ event) => (event.preventDefault(), toast(refusal ?? "", "bad"));
  const refusing = refusal && { "aria-disabled": "true", title: refusal, onclick: refuse };
  return h("button.button", { ...props, ...refusing }, name && icon(name), content && h("span", null, content));
}

/** @type {(text: Child, onclick: () => unknown, options?: ButtonOptions) => View} */
export const button = (text, onclick, options) =>
  anyButton(text, { type: "button", onclick: () => void onclick(), ...options });

/** @type {(name: IconName, text: string, onclick: () => unknown, options?: ButtonOptions) => View} */
export const iconButton = (name, text, onclick, options) =>
  button(null, onclick, { class: "ghost square", icon: name, "aria-label": text, title: text, ...options });

/** @type {(text: string, options?: ButtonOptions) => View} */
export const submitButton = (text, options) => anyButton(text, { needs: "write", ...options });

/**
 * A choice of what to look at. An arrow key changes a select at once, so none may write: use a button and a dialog.
 * @param {string} name
 * @param {string} value
 * @param {string[][]} options Pairs of value and text.
 * @param {(value: any) => unknown} choose
 */
export const select = (name, value, options, choose) =>
  h(
    "select.select",
    { "aria-label": name, value, onchange: (event) => choose(event.target.value) },
    options.map(([value, text]) => h("option", { key: value, value }, text)),
  );

/**
 * A card opens on its own board, where its number and its blockers mean something.
 * @param {string} card
 * @param {string | null} [board]
 */
const cardHref = (card, board) => linkWith(board && board !== boardState().board?.id ? { board, card } : { card });

/**
 * @param {Card} card
 * @param {string | null} [board] Omitted: the selected one.
 */
export const cardLink = (card, board) =>
  h(
    "a.card-link",
    { href: cardHref(card.id, board) },
    cardIcon(card),
    h("span.number", null, `#${card.number}`),
    h("span.clip", null, card.title),
  );

/**
 * A link to a card that may be on another board.
 * @param {string} id
 * @param {string | null} [board]
 */
export function cardLinkById(id, board = null) {
  const card = findCard(id, board);
  return card ? cardLink(card, board) : h("a.card-link", { href: cardHref(id, board) }, icon("link"), "Open card");
}

/**
 * @param {IconName} name
 * @param {string} title
 * @param {Children} help
 */
export const emptyState = (name, title, ...help) =>
  h("div.empty", null, h("div.empty-icon", null, icon(name)), h("h2", null, title), help);

/**
 * @param {string} title
 * @param {Child} aside
 * @param {Children} children
 */
export const section = (title, aside, ...children) =>
  h("section.section", { "aria-label": title }, h("div.section-head", null, h("h2", null, title), aside), children);

/**
 * A view's title bar above its content.
 * @param {string} title
 * @param {Child} tools
 * @param {Children} content
 */
export const page = (title, tools, ...content) =>
  h("main.page", { key: title }, h("header.page-head", null, h("h1.clip", null, title), tools), content);

/**
 * A page's content as one scrolling column.
 * @param {Children} children
 */
export const sheet = (...children) => h("div.scroller", { tabindex: 0 }, h("div.sheet", null, children));

/**
 * Draws data once it is there, and until then says why it is not.
 * @template Data
 * @param {{ data?: Data, error?: Error }} loaded
 * @param {(data: Data) => Child} draw
 */
export function whenLoaded({ data, error }, draw) {
  if (data !== undefined) return draw(data);
  return error ? h("p.notice", { "data-tone": "bad" }, explain(error)) : h("p.loading", null, "Loading…");
}

/**
 * @param {Children} rows
 * @param {string} none What stands there if there is no row.
 */
export const rowsOr = (rows, none) => (rows.length ? h("ul.rows", null, rows) : h("p.placeholder", null, none));

/**
 * Headline figures.
 * @param {[name: string, value: Child][]} figures
 */
export const figures = (figures) =>
  h(
    "dl.figures",
    null,
    figures.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))),
  );
