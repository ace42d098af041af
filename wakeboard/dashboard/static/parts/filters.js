// The search box and filters of the views that show many cards. Their values live in the URL.
/** @import { Card } from "../core/board.js" */
import { BoardSearch } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { boardState, fromCards } from "../core/board.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { tick } from "../core/render.js";
import { param, setParams } from "../core/route.js";
import { button, select } from "./components.js";
import { icon } from "./icons.js";

const NAMES = ["q", "assignee", "label"];

const LONGEST_SEARCH = 1_000;
let searches = 0;

/** @typedef {{ search: string, cursor: string | null, ids: Set<string>, serial: number }} Found */

/** The store holds no briefs, notes or comments, so the server searches those. */
function useServerSearch() {
  const { board, cursor } = boardState();
  const search = param("q").trim();
  if (!search || !board || /^#\d*$/.test(search)) return {};
  const { data, error } = useData(`search ${board.id}`, [search, tick], async (earlier) => {
    if (earlier?.search === search && earlier.cursor === cursor) return /** @type {Found} */ (earlier);
    const { nodes } = await readAll(async (after) => {
      // Typing on abandons the pages that are left.
      if (param("q").trim() === search)
        return (await ask(BoardSearch, { board: board.id, search, after })).board?.cards;
    });
    const whole = param("q").trim() === search;
    return { search: whole ? search : "", cursor, ids: new Set(nodes.map(({ id }) => id)), serial: ++searches };
  });
  const found = data?.search === search ? data : undefined;
  return { found, error, pending: !found && !error };
}

/** Whether more cards may yet match. */
export const isSearching = () => Boolean(useServerSearch().pending);

/** Changes whenever a filter or its result does, and is empty when none is set. */
export const filterKey = () =>
  NAMES.some(param) ? JSON.stringify([...NAMES.map(param), useServerSearch().found?.serial]) : "";

/** @returns {(card: Card) => boolean} */
export function cardFilter() {
  const [search, assignee, label] = NAMES.map(param);
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean);
  const { found } = useServerSearch();
  return (card) => {
    if ((assignee && card.assignee !== assignee) || (label && !card.labels.includes(label))) return false;
    if (!terms.length || found?.ids.has(card.id)) return true;
    const text = `${card.title} ${card.assignee ?? ""} ${card.labels.join(" ")}`.toLowerCase();
    return terms.every((term) => text.includes(term) || term === `#${card.number}` || term === card.id);
  };
}

const choices = fromCards((cards) => {
  const assignee = new Set();
  const label = new Set();
  for (const card of cards) {
    assignee.add(card.assignee);
    for (const name of card.labels) label.add(name);
  }
  return { assignee, label };
});

/**
 * @param {"assignee" | "label"} name
 * @param {string} any
 */
function choice(name, any) {
  const values = [...new Set([...choices()[name], param(name)])].filter(Boolean).sort();
  const options = [["", any], ...values.map((value) => [value, value])];
  return select(`Filter by ${name}`, param(name), options, (value) => setParams({ [name]: value }));
}

export const filters = () =>
  h(
    "div.filters",
    { role: "search" },
    h(
      "div.search",
      null,
      icon("search"),
      h("input", {
        id: "search",
        type: "search",
        placeholder: "Search",
        "aria-label": "Search cards",
        autocomplete: "off",
        maxlength: LONGEST_SEARCH,
        value: param("q"),
        oninput: (event) => setParams({ q: event.target.value }),
      }),
      h("kbd", { "aria-hidden": "true" }, "/"),
    ),
    useServerSearch().error &&
      h("span.muted", { title: useServerSearch().error?.message }, "Briefs and comments were not searched"),
    choice("assignee", "Any assignee"),
    choice("label", "Any label"),
    filterKey() && button("Clear", () => setParams({ q: "", assignee: "", label: "" }), { class: "ghost" }),
  );
