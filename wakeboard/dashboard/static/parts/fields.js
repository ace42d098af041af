// The fields of a form. Each gives text, under its name.
/** @import { Child, Props } from "../core/dom.js" */
import { h } from "../core/dom.js";

/**
 * @param {string} text
 * @param {string} tag
 * @param {Props} props
 * @param {Child} [children]
 */
function field(text, tag, props, children) {
  const id = props.id ?? `field-${props.name}`;
  return h(
    "div.field",
    null,
    h("label", { for: id }, text),
    h(`${tag}.input`, { id, autocomplete: "off", ...props }, children),
  );
}

/** @type {(text: string, name: string, props?: Props) => Child} */
export const textField = (text, name, props) => field(text, "input", { name, ...props });

/** @type {(text: string, name: string, props?: Props) => Child} */
export const areaField = (text, name, props) => field(text, "textarea", { name, rows: 4, ...props });

/** @type {(text: string, name: string, options: string[][], chosen?: string | null, props?: Props) => Child} */
export const choiceField = (text, name, options, chosen, props) =>
  field(
    text,
    "select",
    { name, ...props },
    options.map(([value, text]) => h("option", { key: value, value, selected: value === chosen }, text)),
  );

/** @param {Child[]} fields */
export const fieldRow = (...fields) => h("div.field-row", null, fields);

/**
 * A list as one line. An item with a separator in it stands in quotes, and a quote in that is doubled.
 * @param {string[]} items
 */
export const joinList = (items) =>
  items.map((item) => (/[,;"]/.test(item) ? `"${item.replaceAll('"', '""')}"` : item)).join(", ");

/**
 * The items of a list typed with commas or semicolons between them, or written by `joinList`.
 * @param {string} text
 */
export function splitList(text) {
  const items = [...text.matchAll(/\s*"((?:[^"]|"")*)"\s*(?=[,;]|$)|[^,;]+/g)];
  return [...new Set(items.map(([plain, quoted]) => (quoted?.replaceAll('""', '"') ?? plain).trim()))].filter(Boolean);
}
