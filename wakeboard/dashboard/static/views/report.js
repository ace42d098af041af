// The morning report: what needs a person, what was finished, what recovered by itself, and what it cost.
/** @import { ReportQuery } from "../contract/index.js" */
import { Report } from "../contract/index.js";
import { ask } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { cost, count, fullTime, totalUsage, words } from "../core/format.js";
import { useNeeds } from "../core/needs.js";
import { linkTo } from "../core/route.js";
import { useStamp } from "../core/team.js";
import { badge, cardLink, figures, page, person, rowsOr, section, sheet } from "../parts/components.js";
import { time, whenLoaded } from "../parts/components.js";
import { markdown } from "../parts/markdown.js";
import { otherBoardLink } from "../parts/need-details.js";
import { sessionHref } from "../parts/sessions.js";
import { chosenPeriod, periodSelect, spendTable } from "../parts/spend.js";
import { NEED_HEADINGS } from "./needs-you.js";

/** @typedef {ReportQuery["report"]} Figures */

/** @type {Partial<Record<Figures["recoveries"][number]["reason"], string>>} */
const RECOVERIES = {
  RETRY: "After an interrupted run",
  COOLDOWN: "After a cooldown",
  BUDGET_RESTORED: "Once it had budget again",
  SENT_BACK: "After its work was sent back",
};

/** @param {Figures["cards"][number]} card */
const finishedRow = (card) =>
  h(
    "li.row.need",
    { key: card.id },
    h(
      "div.row-main",
      null,
      cardLink(card, card.boardId),
      card.noteHtml && h("div.card-note.opening", null, markdown(card.noteHtml)),
      h(
        "div.meta",
        null,
        card.change?.landedAs && badge(`Landed as ${card.change.landedAs.slice(0, 8)}`, "good"),
        card.assignee && person(card.assignee),
        card.completedAt && time(card.completedAt),
        h("span.muted", null, cost(card.usage)),
        otherBoardLink(card.boardId, card.id),
      ),
    ),
  );

/** @param {Figures["recoveries"][number]} run */
const recoveredRow = ({ sessionId, agent, title, reason, at }) =>
  h(
    "li",
    { key: sessionId },
    h(
      "a.row.run",
      { href: sessionHref({ id: sessionId }) },
      h("span.run-agent", null, person(agent)),
      h("span.run-about.clip", null, [title, RECOVERIES[reason] ?? words(reason)].filter(Boolean).join(" · ")),
      h("span.figure", null, time(at)),
    ),
  );

function needsSection() {
  const summary = whenLoaded(useNeeds(), ({ items }) => {
    const rows = [...Map.groupBy(items, ({ kind }) => kind)].map(([kind, { length }]) =>
      h(
        "li",
        { key: kind },
        h(
          "a.row.run",
          { href: linkTo("/needs-you") },
          h("span.row-main", null, NEED_HEADINGS[kind]),
          badge(count(length), "warn"),
        ),
      ),
    );
    return rowsOr(rows, "Nothing needs you.");
  });
  return section("Needs you now", null, summary);
}

/** @type {(total: number, listed: unknown[]) => import("../core/dom.js").Child} */
const rest = (total, { length }) =>
  total > length && h("p.muted", null, `These are the latest ${length} of ${count(total)}.`);

/** @param {Figures} report */
const reportSheet = (report) => [
  h("p.muted", null, `All boards, since ${fullTime(report.since)}.`),
  figures([
    ["Completed", [count(report.completed), h("small", null, `${count(report.landed)} landed`)]],
    ["Cancelled", count(report.cancelled)],
    ["Failed runs", `${count(report.failedRuns)} of ${count(report.runs)}`],
    ["Spend", cost(totalUsage([report.usage, report.usageUnderWay])) ?? "Nothing"],
  ]),
  needsSection(),
  section(
    "Finished",
    null,
    rowsOr(report.cards.map(finishedRow), "No card was completed in this period."),
    rest(report.completed, report.cards),
  ),
  report.recovered > 0 &&
    section(
      "Recovered by itself",
      null,
      h("ul.rows", null, report.recoveries.map(recoveredRow)),
      rest(report.recovered, report.recoveries),
    ),
  section("Spend", null, spendTable(report)),
];

export function reportView() {
  const { hours, since } = chosenPeriod();
  const loaded = useData(`report ${hours}`, [useStamp("boards"), useStamp("sessions")], () => ask(Report, { since }));
  return page("Report", periodSelect(), sheet(whenLoaded(loaded, ({ report }) => reportSheet(report))));
}
