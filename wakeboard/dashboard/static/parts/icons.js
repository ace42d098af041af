/** @import { Place } from "../core/columns.js" */
import { h } from "../core/dom.js";

const RING = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z";

/** Outlines on a grid of 16. */
const PATHS = {
  board: "M2.5 2.5h4v11h-4zM9.5 2.5h4v7h-4z",
  inbox: "M2 9l1.8-5.5h8.4L14 9v4H2zM2 9h3.5l1 1.7h3l1-1.7H14",
  graph: "M1.8 6.2h4v3.6h-4zM10.2 2h4v3.6h-4zM10.2 10.4h4V14h-4zM5.8 8H8M10.2 3.8H8v8.4h2.2",
  team: "M6 2.8a2.3 2.3 0 1 0 0 4.6 2.3 2.3 0 0 0 0-4.6zM1.7 13.2c.3-2.2 2-3.5 4.3-3.5s4 1.3 4.3 3.5M10.6 3a2.3 2.3 0 0 1 0 4.2M12.2 10c1.2.6 1.9 1.7 2.1 3.2",
  chart: "M2.5 2.5v11h11M5.5 10l2.5-3.5 2 2L13.5 4",
  merge:
    "M4 5.5v5M4 2.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM4 10.5a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM12 7a1.5 1.5 0 1 0 0 3 1.5 1.5 0 0 0 0-3zM4 5.5c.5 2 3 3 6.5 3",
  plus: "M8 3.5v9M3.5 8h9",
  close: "M4 4l8 8M12 4l-8 8",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.4 10.4l3.1 3.1",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  play: "M4.5 3l8.5 5-8.5 5z",
  clock: `${RING}M8 4.8V8l2 1.4`,
  alert: "M8 2.2l6.2 11H1.8zM8 6.5v3M8 11.3v.1",
  check: "M3.2 8.5l3.2 3.2 6.4-7.2",
  edit: "M2.8 13.2l.6-3L11 2.6 13.4 5l-7.6 7.6zM9.5 4.1l2.4 2.4",
  link: "M6.6 9.4l2.8-2.8M7.3 4.4l.9-.9a3 3 0 0 1 4.3 4.3l-.9.9M8.7 11.6l-.9.9a3 3 0 0 1-4.3-4.3l.9-.9",
  file: "M3.5 2h5.5l3.5 3.5V14h-9zM9 2v3.5h3.5",
  sun: "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1.2M8 13.3v1.2M1.5 8h1.2M13.3 8h1.2M3.4 3.4l.8.8M11.8 11.8l.8.8M3.4 12.6l.8-.8M11.8 4.2l.8-.8",
  moon: "M13.5 9.5A5.8 5.8 0 0 1 6.5 2.5a5.8 5.8 0 1 0 7 7z",
  leave: "M6.5 2.5h-4v11h4M10.5 5l3 3-3 3M13.5 8H6",
  up: "M4 8.5l4-4 4 4M4 12.5l4-4 4 4",
  down: "M4 6l4 4 4-4",
  arrow: "M3 8h10M9.5 4.5L13 8l-3.5 3.5",
  keyboard: "M1.5 4h13v8h-13zM4.2 6.7h.1M6.7 6.7h.1M9.2 6.7h.1M11.7 6.7h.1M5.5 9.5h5",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 16 16", "aria-hidden": "true" }, h("path", { d: PATHS[name] }));

/** What stands inside each column's ring. */
const MARKS = {
  BACKLOG: "",
  TODO: "",
  PLANNED: "",
  DOING: "M8 4.5a3.5 3.5 0 0 1 0 7z",
  IN_PROGRESS: "M8 4.5a3.5 3.5 0 0 1 0 7z",
  IN_REVIEW: "M8 4.5A3.5 3.5 0 1 1 4.5 8H8z",
  BLOCKED: "M5.5 8h5",
  DONE: "M5.5 8.2l1.8 1.8 3.3-3.7",
  CANCELLED: "M6 6l4 4M10 6l-4 4",
};

/** @param {Place | "CANCELLED"} place */
export const placeIcon = (place) =>
  h(
    "svg.icon.place",
    { viewBox: "0 0 16 16", "aria-hidden": "true", "data-place": place },
    h("path.ring", { d: RING }),
    h("path.mark", { d: MARKS[place] }),
  );

/** @param {Pick<import("../core/board.js").Card, "status" | "outcome" | "gate">} card */
export const cardIcon = (card) =>
  placeIcon(card.outcome === "CANCELLED" ? "CANCELLED" : (card.gate?.stage ?? card.status));

export const LOGO = new URL("../icon.svg", import.meta.url).href;
