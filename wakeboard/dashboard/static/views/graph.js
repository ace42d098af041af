import { needsPerson } from "../core/needs.js";
import { boardState, fromCards } from "../core/board.js";
import { h } from "../core/dom.js";
import { count, placeName } from "../core/format.js";
import { linkWith, param, setParams } from "../core/route.js";
import { button, emptyState, page, person } from "../parts/components.js";
import { cardFilter, filterKey, filters, isSearching, namesCard } from "../parts/filters.js";
import { COLUMN, NODE, layOut, linkedGroups } from "../parts/graph-layout.js";
import { cardIcon } from "../parts/icons.js";

/** More than this is no longer a picture that anyone can read. */
const MOST_NODES = 300;

const picture = fromCards((cards) => {
  const matches = cardFilter();
  const withFinished = param("finished") || filterKey();
  const groups = linkedGroups(cards).filter(
    (group) => group.some(matches) && (withFinished || group.some((card) => card.status !== "DONE")),
  );
  // What a search is after: the card with that number, or else the first match.
  const linked = filterKey() ? groups.flat().filter(matches) : [];
  const sought = linked.find((card) => namesCard(param("q").trim(), card)) ?? linked[0];
  groups.sort((a, b) => Number(b.includes(sought)) - Number(a.includes(sought)));
  let room = MOST_NODES;
  const kept = groups.flatMap((group) => {
    // Of a group that is too large, the part from the first card of interest on.
    const first = group.includes(sought)
      ? group.indexOf(sought)
      : group.findIndex((card) => matches(card) && (withFinished || card.status !== "DONE"));
    const start = Math.max(0, Math.min(first - 5, group.length - room));
    const part = group.slice(start, start + room);
    room -= part.length;
    return part.length ? [part] : [];
  });
  return { ...layOut(kept), sought, total: groups.reduce((sum, group) => sum + group.length, 0) };
});

/** @param {ReturnType<typeof picture>} graph */
function graphView({ nodes, width, height, sought }) {
  const matches = cardFilter();
  const edges = [...nodes.values()].flatMap((to) =>
    to.card.blockers.map((id) => {
      const from = nodes.get(id);
      if (!from || from.column >= to.column) return null;
      const levels = [...from.levels.slice(0, to.column - from.column), to.levels[0]];
      const hops = levels.slice(1).map((y, hop) => {
        const [start, end] = [(from.column + hop) * COLUMN + NODE.width, (from.column + hop + 1) * COLUMN - 2];
        return `H${start}C${start + 30} ${levels[hop]} ${end - 36} ${y} ${end} ${y}`;
      });
      const d = `M${from.column * COLUMN + NODE.width} ${levels[0]}${hops.join("")}m-5 -4l5 4l-5 4`;
      return h("path.edge", { d, class: from.card.status === "DONE" && "met" });
    }),
  );
  const links = [...nodes.values()].map(({ card, column, levels }) =>
    h(
      "a.node",
      {
        key: card === sought ? `sought ${card.id}` : card.id,
        onmount: (node) => card === sought && node.scrollIntoView({ block: "center", inline: "center" }),
        href: linkWith({ card: card.id }),
        title: `${card.title} (${placeName(card.gate?.stage ?? card.status)})`,
        class: filterKey() && matches(card) ? "match" : needsPerson(card) && "urgent",
        style: {
          left: `${column * COLUMN}px`,
          top: `${levels[0] - NODE.height / 2}px`,
          width: `${NODE.width}px`,
          height: `${NODE.height}px`,
        },
      },
      h(
        "div.tile-head",
        null,
        cardIcon(card),
        h("span.number", null, `#${card.number}`),
        card.assignee && person(card.assignee),
      ),
      h("div.clip", null, card.title),
    ),
  );
  const size = { width: `${width}px`, height: `${height}px` };
  return h(
    "div.scroller.canvas",
    null,
    h("div.graph", { style: size }, h("svg", { width, height, "aria-hidden": "true" }, edges), links),
  );
}

function nothingToShow() {
  if (!boardState().complete || isSearching()) return null;
  if (filterKey())
    return emptyState(
      "search",
      "No match",
      h("p", null, "Only cards that wait on others, or hold them up, show here."),
    );
  const help = "When a card waits on others, the chain shows here. Set one under “Waits on” in a card’s form.";
  return emptyState("graph", "No open dependencies", h("p", null, help));
}

export function dependenciesView() {
  const finished = Boolean(param("finished"));
  const graph = picture(`${filterKey()} ${finished}`);
  const toggle = button("Show finished", () => setParams({ finished: finished ? "" : "1" }), {
    "aria-pressed": String(finished),
  });
  return page(
    "Dependencies",
    [filters(), h("div.tools", null, toggle)],
    graph.total > graph.nodes.size &&
      h(
        "p.banner",
        null,
        `Showing ${count(graph.nodes.size)} of ${count(graph.total)} linked cards. Search to see others.`,
      ),
    graph.total ? graphView(graph) : nothingToShow(),
  );
}
