// The frame around every view: navigation, the choice of board, and the state of the connection.
/** @import { IconName } from "../parts/icons.js" */
import { ApiError, NoBoardError } from "../contract/index.js";
import { boardState } from "../core/board.js";
import { useBoards } from "../core/boards.js";
import { h } from "../core/dom.js";
import { count } from "../core/format.js";
import { useQueueNames } from "../core/landing.js";
import { needsYouCount } from "../core/needs.js";
import { linkTo, param, route, setParams } from "../core/route.js";
import { useAgents } from "../core/team.js";
import { isDark, toggleTheme } from "../core/theme.js";
import { useViewer, whyNot } from "../core/viewer.js";
import { badge, emptyState, iconButton, page, person, select } from "../parts/components.js";
import { LOGO, icon } from "../parts/icons.js";
import { boardView } from "./board.js";
import { lazyView, useLazyViews } from "./lazy.js";
import { showShortcuts } from "./shortcuts.js";
import { signInView, signOut } from "./sign-in.js";

/** @type {{ name: string, title: string, icon: IconName, view: () => import("../core/dom.js").Child }[]} */
const VIEWS = [
  { name: "board", title: "Board", icon: "board", view: boardView },
  { name: "needs-you", title: "Needs you", icon: "inbox", view: () => lazyView((views) => views.needsYouView()) },
  { name: "graph", title: "Dependencies", icon: "graph", view: () => lazyView((views) => views.dependenciesView()) },
  { name: "landing", title: "Landing", icon: "merge", view: () => lazyView((views) => views.landingView()) },
  { name: "team", title: "Team", icon: "team", view: () => lazyView((views) => views.teamView()) },
  { name: "insight", title: "Insight", icon: "chart", view: () => lazyView((views) => views.insightView()) },
];

const CONNECTION = { connecting: "Connecting", live: "Live", reconnecting: "Reconnecting", failed: "Not following" };

function boardSwitch() {
  const { board } = boardState();
  const boards = useBoards();
  // An archived board is not in the list, and can still be the one that is open.
  const offered = !board || boards.some(({ id }) => id === board.id) ? boards : [...boards, board];
  const options = offered.map(({ id, owner }) => [id, `${owner.name}’s board`]);
  if (!options.length) return null;
  const open = (/** @type {string} */ id) =>
    (location.hash = linkTo(route().id ? "/board" : route().path, { board: id }));
  return select("Board", board?.id ?? "", board ? options : [["", "Choose a board"], ...options], open);
}

function signedInView() {
  const viewer = useViewer();
  return (
    viewer &&
    h(
      "div.signed-in",
      { role: "group", "aria-label": "Signed in as", title: `Signed in as ${viewer.name}` },
      person(viewer.name),
      whyNot("write") && badge("Read-only"),
    )
  );
}

function sidebar() {
  const { connection } = boardState();
  const needy = needsYouCount();
  const here =
    { archive: "board", session: "team", change: "board", report: "needs-you" }[route().view] ?? route().view;
  const offered = VIEWS.filter(({ name }) => name !== "landing" || name === here || useQueueNames().data?.length);
  const links = offered.map(({ name, title, icon: glyph }) =>
    h(
      "a",
      { key: name, href: linkTo(`/${name}`), "aria-current": name === here && "page" },
      icon(glyph),
      h("span", null, title),
      name === "needs-you" && needy > 0 && h("span.badge", { "data-tone": "warn" }, count(needy)),
    ),
  );
  return h(
    "header.sidebar",
    null,
    h("div.brand", null, h("img", { src: LOGO, alt: "" }), h("span", null, "Wakeboard")),
    boardSwitch(),
    h("nav.nav", { "aria-label": "Views" }, links),
    signedInView(),
    h(
      "div.sidebar-foot",
      null,
      h(
        "span.connection",
        { role: "status", "aria-label": "Connection", "data-state": connection },
        CONNECTION[connection],
      ),
      h("span.optional", null, iconButton("keyboard", "Keyboard shortcuts", showShortcuts)),
      iconButton(isDark() ? "sun" : "moon", isDark() ? "Use the light theme" : "Use the dark theme", toggleTheme),
      iconButton("leave", "Sign out", signOut),
    ),
  );
}

/** @param {Error} error */
function noBoardView(error) {
  if (!(error instanceof NoBoardError))
    return emptyState("alert", "This key cannot read the board", h("p", null, error.message));
  if (param("board"))
    return emptyState("search", "No such board", h("a", { href: "#/board" }, "Go to the company board"));
  // There was no company board when the page loaded. Follow one as soon as there is any.
  const board = useAgents().data?.find((agent) => agent.ceo) ?? useBoards()[0];
  if (board) setParams({ board: board.id });
  const help = h(
    "p",
    null,
    "The company board belongs to the CEO agent. Give one agent ceo = true in your team file, then run:",
  );
  return emptyState("board", "No board yet", help, h("pre.code", null, "wakeboard apply team.toml"));
}

function content() {
  const { view, id } = route();
  const { connection, error } = boardState();
  if (view === "session" && id) return lazyView((views) => views.sessionView(id));
  if (view === "change" && id) return lazyView((views) => views.changeView(id));
  if (view === "archive") return lazyView((views) => views.archiveView());
  if (view === "report") return lazyView((views) => views.reportView());
  const found = VIEWS.find(({ name }) => name === view);
  if (!found)
    return page(
      "Not found",
      null,
      emptyState("search", "No such page", h("a", { href: linkTo("/board") }, "Go to the board")),
    );
  return connection === "failed" && error && view !== "team"
    ? page(found.title, null, noBoardView(error))
    : found.view();
}

export function shellView() {
  const { connection, error } = boardState();
  if (error instanceof ApiError && error.code === "UNAUTHENTICATED")
    return signInView("Your sign-in has ended. Sign in again.");
  // Kept loaded, so that a form opens with its choices in place, and a view even while the server is away.
  useAgents();
  if (connection !== "connecting") useLazyViews();
  const needy = needsYouCount();
  const title =
    VIEWS.find(({ name }) => name === route().view)?.title ??
    { archive: "Archive", change: "Change", report: "Report" }[route().view] ??
    "Run";
  document.title = `${needy ? `(${needy}) ` : ""}${title} · Wakeboard`;
  return h(
    "div.shell",
    null,
    sidebar(),
    h(
      "div.stage",
      null,
      connection === "reconnecting" &&
        h("p.banner", { role: "alert" }, icon("alert"), `${error?.message} This page will catch up by itself.`),
      content(),
      param("card") &&
        (useLazyViews().data || useLazyViews().error) &&
        lazyView((views) => views.cardPanel(param("card"))),
    ),
  );
}
