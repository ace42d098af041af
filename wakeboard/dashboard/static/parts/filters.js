// The search box and filters of the views that show many cards. Their values live in the URL.
/** @import { Card } from "../core/board.js" */
import { BoardSearch } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { boardState, fromCards } from "../core/board.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { linkTo, param, setParams } from "../core/route.js";
import { useStamp } from "../core/team.js";
import { button, select } from "./components.js";
import { icon } from "./icons.js";

const NAMES = ["q", "assignee", "label", "unassigned"];
/** The choice of no assignee. No agent has a blank name. */
const NOBODY = " ";

const LONGEST_SEARCH = 1_000;
let searches = 0;

/** @typedef {{ search: string, cursor: string | null, ids: Set<string>, serial: number }} Found */

/** The store holds no briefs, notes or comments, so the server searches those. */
function useServerSearch() {
  const { board, cursor } = boardState();
  const search = param("q").trim();
  if (!search || !board) return {};
  const { data, error } = useData(`search ${board.id}`, [search, useStamp("boards")], async (earlier) => {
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

/** @type {(term: string, card: Card) => boolean} */
export const namesCard = (term, card) => term.replace(/^#/, "") === String(card.number);

/** @returns {(card: Card) => boolean} */
export function cardFilter() {
  const [search, assignee, label, unassigned] = NAMES.map(param);
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean);
  const { found } = useServerSearch();
  return (card) => {
    if (unassigned && card.assignee) return false;
    if ((assignee && card.assignee !== assignee) || (label && !card.labels.includes(label))) return false;
    if (!terms.length || found?.ids.has(card.id)) return true;
    const text = `${card.title} ${card.assignee ?? ""} ${card.labels.join(" ")}`.toLowerCase();
    return terms.every((term) => text.includes(term) || namesCard(term, card) || term === card.id);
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

/** @param {"assignee" | "label"} name */
const optionsFor = (name) =>
  [...new Set([...choices()[name], param(name)])]
    .filter(Boolean)
    .sort()
    .map((value) => [value, value]);

const assigneeChoice = () =>
  select(
    "Filter by assignee",
    param("unassigned") ? NOBODY : param("assignee"),
    [["", "Any assignee"], [NOBODY, "Unassigned"], ...optionsFor("assignee")],
    (value) => setParams({ assignee: value.trim(), unassigned: value === NOBODY ? "1" : "" }),
  );

const labelChoice = () =>
  select("Filter by label", param("label"), [["", "Any label"], ...optionsFor("label")], (label) =>
    setParams({ label }),
  );

/** @param {import("../core/route.js").Params} [alsoSet] What else a new search changes in the URL. */
export const searchBox = (alsoSet) =>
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
      oninput: (event) => setParams({ q: event.target.value, ...alsoSet }),
    }),
    h("kbd", { "aria-hidden": "true" }, "/"),
  );

/** The server's search finds archived cards too, which no view of the board shows. */
function archiveMatches() {
  const { cards, complete } = boardState();
  const archived = complete ? [...(useServerSearch().found?.ids ?? [])].filter((id) => !cards.has(id)).length : 0;
  return (
    archived > 0 && h("a.button.ghost", { href: linkTo("/archive", { q: param("q") }) }, `${count(archived)} archived`)
  );
}

export const filters = () =>
  h(
    "div.filters",
    { role: "search" },
    searchBox(),
    archiveMatches(),
    useServerSearch().error &&
      h("span.muted", { title: useServerSearch().error?.message }, "Briefs and comments were not searched"),
    assigneeChoice(),
    labelChoice(),
    filterKey() &&
      button("Clear", () => setParams(Object.fromEntries(NAMES.map((name) => [name, ""]))), { class: "ghost" }),
  );
