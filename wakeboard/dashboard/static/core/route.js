// Everything that a link should restore lives in the URL's fragment: `#/VIEW[/ID]?board=…&card=…&q=…`.
import { redraw } from "./render.js";

/** @typedef {Record<string, string | null | undefined>} Params */

/** @param {string} hash */
function parse(hash) {
  const [path, query] = hash.slice(1).split("?");
  const [, view, id] = path.split("/");
  return { hash, path: path || "/board", view: view || "board", id, params: new URLSearchParams(query) };
}

let parsed = parse("");

/** Every card on the page asks, so the address is parsed only when it changes. */
export function route() {
  const { hash } = location;
  if (hash !== parsed.hash) parsed = parse(hash);
  return parsed;
}

/** @param {string} name */
export const param = (name) => route().params.get(name) ?? "";

/**
 * A link to a view of the present board.
 * @param {string} path
 * @param {Params} [params]
 */
export function linkTo(path, params) {
  const kept = Object.entries({ board: param("board"), ...params }).filter(([, value]) => value);
  const query = new URLSearchParams(/** @type {string[][]} */ (kept)).toString();
  return `#${path}${query && `?${query}`}`;
}

/**
 * A link to the present view with some parameters changed. An empty value removes one.
 * @param {Params} changes
 */
export function linkWith(changes) {
  const { path, params } = route();
  return linkTo(path, { ...Object.fromEntries(params), ...changes });
}

/**
 * Changes parameters without adding to the browser's history.
 * @param {Params} changes
 */
export function setParams(changes) {
  history.replaceState(null, "", linkWith(changes));
  redraw();
}

export function closeCard() {
  location.hash = linkWith({ card: null });
}
