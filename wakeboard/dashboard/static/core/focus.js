// When the focused element leaves the page, the keyboard stays where the person was.

/** @typedef {{ element: HTMLElement, around: HTMLElement[] }} Place `around` are its ancestors, innermost first. */

/** @type {Place | undefined} */
let last;
/**
 * Where the focus was before each dialog or panel took it.
 * @type {WeakMap<Element, Place | undefined>}
 */
const openers = new WeakMap();

// Whoever clicks on an empty spot has let go of the focus.
addEventListener("pointerdown", () => (last = undefined));

/** Whether any element has the focus. */
function noteFocus() {
  const element = document.activeElement;
  if (!(element instanceof HTMLElement) || element === document.body) return false;
  const layer = element.closest("dialog, .panel");
  if (layer && !openers.has(layer)) openers.set(layer, last);
  const around = [];
  for (let parent = element.parentElement; parent; parent = parent.parentElement) around.push(parent);
  last = { element, around };
  return true;
}

/**
 * It never picks a neighbouring control, which the next key press would set off.
 * @param {Place} place
 */
function returnTo({ element, around }) {
  // A card that changes column is a new element with the same id.
  const same = element.isConnected ? element : document.getElementById(element.id);
  if (same) return same.focus();
  for (const ancestor of [element, ...around]) {
    if (ancestor.isConnected) {
      if (!ancestor.hasAttribute("tabindex")) ancestor.tabIndex = -1;
      return ancestor.focus({ preventScroll: true });
    }
    const opener = openers.get(ancestor);
    if (opener) return returnTo(opener);
  }
}

/** @param {() => void} changePage */
export function keepingFocus(changePage) {
  const hadFocus = noteFocus();
  changePage();
  if (!noteFocus() && last && (hadFocus || !last.element.isConnected)) returnTo(last);
}
