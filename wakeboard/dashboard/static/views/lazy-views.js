// The views, forms and writes that the board's first cards do not need. Reach them through lazy.js.
export { createCard, editCard, setPaused } from "../actions/cards.js";
export { chooseAssignee, moveCard } from "../actions/moves.js";
export { dialogIsOpen, dialogView, openDialog } from "../parts/dialog.js";
export { archiveView } from "./archive.js";
export { cardPanel } from "./card.js";
export { changeView } from "./change.js";
export { dependenciesView } from "./graph.js";
export { insightView } from "./insight.js";
export { landingView } from "./landing.js";
export { needsYouView } from "./needs-you.js";
export { reportView } from "./report.js";
export { sessionView } from "./session.js";
export { teamView } from "./team.js";
