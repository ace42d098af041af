// The selected board's archived cards, and the organization's archived boards.
import { archiveBoardButton, archiveButton, archiveOldCards } from "../actions/archive.js";
import { ArchivedBoards, ArchivedCards } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { boardState } from "../core/board.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { linkTo, linkWith, param } from "../core/route.js";
import { useStamp } from "../core/team.js";
import { button, cardLink, page, section, sheet, time, whenLoaded } from "../parts/components.js";
import { searchBox } from "../parts/filters.js";

const REST_MS = 500;

/** @param {string} board */
function cardsView(board) {
  const [search, after] = [param("q").trim(), param("after")];
  const read = async () =>
    (await ask(ArchivedCards, { board, search: search || null, after: after || null })).board?.cards;
  const loaded = useData(`archive ${board}`, [search, after, boardState().cursor], read, REST_MS);
  return whenLoaded(loaded, ({ nodes, pageInfo }) => {
    const rows = nodes.map((card) =>
      h(
        "li.row.archived",
        { key: card.id },
        cardLink(card),
        time(card.archivedAt ?? card.updatedAt),
        archiveButton(card),
      ),
    );
    return [
      rows.length
        ? h("ul.rows", null, rows)
        : h("p.placeholder", null, search ? "No archived card matches." : "No card is archived."),
      h(
        "div.tools",
        null,
        after && h("a.button.ghost", { href: linkWith({ after: null }) }, "Newest"),
        pageInfo.hasNextPage && h("a.button.ghost", { href: linkWith({ after: pageInfo.endCursor }) }, "Older"),
      ),
    ];
  });
}

function boardsView() {
  const { data } = useData("archived boards", [useStamp("boards")], () =>
    readAll(async (after) => (await ask(ArchivedBoards, { after })).boards),
  );
  const rows = data?.nodes.map(({ id, owner, archivedAt }) =>
    h(
      "li.row.archived",
      { key: id },
      h("a.card-link", { href: linkTo("/board", { board: id }) }, `${owner.name}’s board`),
      archivedAt && time(archivedAt),
    ),
  );
  return Boolean(rows?.length) && section("Archived boards", null, h("ul.rows", null, rows));
}

export function archiveView() {
  const { board } = boardState();
  const tools = board && [
    h("div.filters", { role: "search" }, searchBox({ after: null })),
    h(
      "div.tools",
      null,
      archiveBoardButton(board),
      button("Archive old cards", () => archiveOldCards(board.id), { class: "primary", needs: "write" }),
    ),
  ];
  return page("Archive", tools, sheet([boardsView(), board && section("Archived cards", null, cardsView(board.id))]));
}
