// The page is a function of the state, drawn again at most once a frame however many events arrive.
import { patch } from "./dom.js";
import { keepingFocus } from "./focus.js";

const TICK_MS = 3000;
const CALM_MS = 50;

/** @type {() => import("./dom.js").Child} */
let page = () => null;
let scheduled = false;
let drawnAt = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let calm;

/** Counts up every few seconds while the page is visible. Each tick renews times such as "5m ago", and failed reads. */
export let tick = 0;

/** @param {typeof page} view */
export function mount(view) {
  page = view;
  setInterval(() => {
    if (document.hidden) return;
    tick += 1;
    redraw();
  }, TICK_MS);
  draw();
}

export function redraw() {
  if (scheduled) return;
  scheduled = true;
  requestAnimationFrame(draw);
}

/** For a stream of events, which must leave most frames free for scrolling and typing. */
export function redrawCalmly() {
  calm ??= setTimeout(redraw, drawnAt + CALM_MS - performance.now());
}

function draw() {
  scheduled = false;
  drawnAt = performance.now();
  clearTimeout(calm);
  calm = undefined;
  keepingFocus(() => patch(/** @type {Element} */ (document.getElementById("app")), page()));
}
