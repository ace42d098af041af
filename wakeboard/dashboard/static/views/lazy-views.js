// The views that the board does not need. The shell fetches them once it has drawn its first cards.
export { cardPanel } from "./card.js";
export { changeView } from "./change.js";
export { dependenciesView } from "./graph.js";
export { insightView } from "./insight.js";
export { landingView } from "./landing.js";
export { reportView } from "./report.js";
export { sessionView } from "./session.js";
export { teamView } from "./team.js";
