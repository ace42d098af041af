// One modal dialog at a time, and the fields that forms put in it.
/** @import { Child, Props } from "../core/dom.js" */
import { h } from "../core/dom.js";
import { redraw } from "../core/render.js";
import { button } from "./components.js";

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {() => Child} content
 * @property {string} [action] The submit button's text.
 * @property {boolean} [danger]
 * @property {(values: Record<string, string>) => Promise<unknown>} [submit] What it throws is shown in the dialog.
 */

/** @type {Dialog & { key: number, opener?: string, busy?: boolean, problem?: string } | undefined} */
let open;
let opened = 0;

/** @param {Dialog} dialog */
export function openDialog(dialog) {
  open = { ...dialog, key: ++opened, opener: document.activeElement?.id };
  redraw();
}

export const dialogIsOpen = () => open !== undefined;

export function dialogView() {
  const dialog = open;
  if (!dialog) return null;
  const close = () => document.querySelector("dialog")?.close();

  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    if (dialog.busy) return;
    dialog.busy = true;
    redraw();
    try {
      await dialog.submit?.(/** @type {Record<string, string>} */ (Object.fromEntries(new FormData(event.target))));
      if (open === dialog) close();
    } catch (error) {
      dialog.problem = /** @type {Error} */ (error).message;
    }
    dialog.busy = false;
    redraw();
  };
  const onclose = () => {
    if (open === dialog) open = undefined;
    // The browser gives the focus back too, but not to a card that has changed column meanwhile.
    if (dialog.opener) document.getElementById(dialog.opener)?.focus();
    redraw();
  };
  return h(
    "dialog.dialog",
    { key: dialog.key, "aria-labelledby": "dialog-title", onmount: (element) => element.showModal(), onclose },
    h(
      "form",
      { onsubmit, onkeydown: submitOnControlEnter },
      h("h2", { id: "dialog-title" }, dialog.title),
      dialog.content(),
      dialog.problem && h("p.notice", { role: "alert", "data-tone": "bad" }, dialog.problem),
      h(
        "div.dialog-actions",
        null,
        button("Close", close, { class: "ghost" }),
        dialog.action && h("button.button", { class: dialog.danger ? "danger" : "primary" }, dialog.action),
      ),
    ),
  );
}

/** @param {KeyboardEvent & { currentTarget: HTMLFormElement }} event */
export function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.requestSubmit();
}

/**
 * @param {string} text
 * @param {string} tag
 * @param {Props} props
 * @param {Child} [children]
 */
function field(text, tag, props, children) {
  const id = `field-${props.name}`;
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

/** @type {(text: string, name: string, options: string[][], chosen?: string | null) => Child} */
export const choiceField = (text, name, options, chosen) =>
  field(
    text,
    "select",
    { name },
    options.map(([value, text]) => h("option", { key: value, value, selected: value === chosen }, text)),
  );

/** @param {Child[]} fields */
export const fieldRow = (...fields) => h("div.field-row", null, fields);

/**
 * The items of a list typed with commas, semicolons or line breaks between them.
 * @param {string} text
 */
export const splitList = (text) => [...new Set(text.split(/[,;\n]/).map((item) => item.trim()))].filter(Boolean);
