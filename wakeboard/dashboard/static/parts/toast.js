import { h } from "../core/dom.js";
import { redraw } from "../core/render.js";
import { iconButton } from "./components.js";
import { icon } from "./icons.js";

/** @type {{ text: string, tone: "good" | "bad" } | undefined} */
let shown;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/**
 * @param {string} text
 * @param {"good" | "bad"} tone
 */
export function toast(text, tone) {
  shown = { text, tone };
  clearTimeout(timer);
  timer = setTimeout(dismiss, tone === "bad" ? 15_000 : 4000);
  redraw();
}

function dismiss() {
  shown = undefined;
  redraw();
}

export const toastView = () =>
  h(
    "div.toasts",
    { role: "status", "aria-label": "Messages" },
    shown &&
      h(
        "div.toast",
        { "data-tone": shown.tone },
        icon(shown.tone === "bad" ? "alert" : "check"),
        h("p", null, shown.text),
        iconButton("close", "Dismiss", dismiss),
      ),
  );
