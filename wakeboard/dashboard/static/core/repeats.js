// A press acts once. The second half of a double click, or a key that is held down, would otherwise land on whatever
// the first press has put under the pointer or the focus: the next card's Approve, or a dialog's own button.

const DOUBLE_TAP_MS = 400;
const DOUBLE_TAP_PX = 24;

/** @type {PointerEvent | undefined} */
let lastTap;

/**
 * Not every browser counts the taps of a touch screen in `detail`.
 * @param {PointerEvent} tap
 */
const repeatsLastTap = (tap) =>
  lastTap !== undefined &&
  tap.timeStamp - lastTap.timeStamp < DOUBLE_TAP_MS &&
  Math.hypot(tap.clientX - lastTap.clientX, tap.clientY - lastTap.clientY) < DOUBLE_TAP_PX;

/** @param {Event} event */
function dropOnControls(event) {
  if (!(event.target instanceof Element && event.target.closest("button, a"))) return;
  event.preventDefault();
  event.stopPropagation();
}

export function ignoreRepeatedPresses() {
  let isSecondTap = false;
  addEventListener("pointerup", (event) => {
    isSecondTap = event.pointerType === "touch" && repeatsLastTap(event);
    lastTap = event;
  });
  addEventListener("click", (event) => event.detail + Number(isSecondTap) > 1 && dropOnControls(event), true);
  addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && dropOnControls(event), true);
}
