import { h } from "../core/dom.js";
import { redraw } from "../core/render.js";
import { icon } from "./icons.js";

/** @typedef {{ text: string, act: () => unknown }} Offer A button beside the message. */

/** @type {{ text: string, tone: "good" | "bad", offer?: Offer } | undefined} */
let shown;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/**
 * Good news goes by itself. Bad news stays until it is dismissed or replaced, since nobody may be looking.
 * @param {string} text
 * @param {"good" | "bad"} tone
 * @param {Offer} [offer]
 */
export function toast(text, tone, offer) {
  shown = { text, tone, offer };
  clearTimeout(timer);
  if (tone === "good") timer = setTimeout(dismiss, offer ? 10_000 : 5000);
  redraw();
}

function dismiss() {
  shown = undefined;
  redraw();
}

/** A failure is no longer news once the person has tried again. */
export const dismissFailure = () => shown?.tone === "bad" && dismiss();

export function toastView() {
  const offer = shown?.offer;
  return h(
    "div.toasts",
    { role: "status", "aria-label": "Messages" },
    shown &&
      h(
        "div.toast",
        { "data-tone": shown.tone },
        icon(shown.tone === "bad" ? "alert" : "check"),
        h("p", null, shown.text),
        offer && h("button.button", { onclick: () => (dismiss(), offer.act()) }, offer.text),
        h("button.button.ghost.square", { onclick: dismiss, "aria-label": "Dismiss" }, icon("close")),
      ),
  );
}
