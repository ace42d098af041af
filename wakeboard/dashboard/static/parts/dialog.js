// One modal dialog at a time.
/** @import { Child } from "../core/dom.js" */
/** @import { Right } from "../core/viewer.js" */
/** @import { Form } from "./form.js" */
import { h } from "../core/dom.js";
import { redraw } from "../core/render.js";
import { whyNot } from "../core/viewer.js";
import { button, submitButton } from "./components.js";
import { formView } from "./form.js";
import { toast } from "./toast.js";

/**
 * @typedef {object} Dialog
 * @property {string} title
 * @property {() => Child} content
 * @property {string} [action] The submit button's text.
 * @property {boolean} [danger]
 * @property {Form["submit"]} [submit]
 * @property {string} [draft] The name under which its text is kept, such as `edit crd_…`. Any form with prose has one.
 * @property {Right} [needs] What the key needs in order to submit it. "write" by default.
 */

/** @type {Dialog & { id: string } | undefined} */
let open;
let opened = 0;

/** @param {Dialog} dialog */
export function openDialog(dialog) {
  const refusal = dialog.submit && whyNot(dialog.needs ?? "write");
  if (refusal) return toast(refusal, "bad");
  opened += 1;
  open = { ...dialog, id: dialog.draft ?? `dialog ${opened}` };
  redraw();
}

export const dialogIsOpen = () => open !== undefined;

export function dialogView() {
  const dialog = open;
  if (!dialog) return null;
  const { id, submit, action, danger } = dialog;
  const close = () => open?.id === id && document.querySelector("dialog")?.close();
  const onclose = () => {
    if (open === dialog) open = undefined;
    redraw();
  };
  const fields = [h("h2", { id: "dialog-title" }, dialog.title), dialog.content()];
  const buttons = h(
    "div.dialog-actions",
    null,
    button("Close", close, { class: "ghost" }),
    action && submitButton(action, { class: danger ? "danger" : "primary" }),
  );
  const form = { id, fields, buttons, keepsDraft: "draft" in dialog, onsent: close, reopen: () => openDialog(dialog) };
  return h(
    "dialog.dialog",
    { key: opened, "aria-labelledby": "dialog-title", onmount: (element) => element.showModal(), onclose },
    submit ? formView({ ...form, submit }, { class: "dialog-body" }) : h("div.dialog-body", null, fields, buttons),
  );
}
