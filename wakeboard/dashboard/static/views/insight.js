/** @import { BoardStatsQuery } from "../contract/index.js" */
import { BoardStats } from "../contract/index.js";
import { ask } from "../core/api.js";
import { boardState } from "../core/board.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { cost, count, duration, money, placeName, plural, shortCount, tokens } from "../core/format.js";
import { tick } from "../core/render.js";
import { param, setParams } from "../core/route.js";
import { emptyState, figures, page, section, select, sheet, whenLoaded } from "../parts/components.js";
import { barChart, stackedChart } from "../parts/charts.js";
import { replayView } from "./replay.js";

/** @typedef {NonNullable<BoardStatsQuery["board"]>["stats"]} Stats */

const PERIODS = ["7", "14", "30", "90"];
const DAY_MS = 86_400_000;
const FLOW = /** @type {const} */ ([
  ["done", "DONE"],
  ["blocked", "BLOCKED"],
  ["doing", "DOING"],
  ["todo", "TODO"],
]);

/** @param {Stats} stats */
function flowChart({ days }) {
  const series = FLOW.map(([field, colour]) => ({
    name: placeName(colour),
    colour,
    values: days.map((day) => day[field]),
  }));
  const summary = `Cards by status each day. Now: ${series.map(({ name, values }) => `${name} ${values.at(-1)}`).join(", ")}.`;
  const legend = h(
    "div.tools.legend",
    null,
    series.map(({ name, colour }) => h("span", { "data-place": colour }, name)).reverse(),
  );
  return section(
    "Cumulative flow",
    legend,
    stackedChart({ summary, days: days.map((day) => day.date), format: shortCount, series }),
  );
}

/** @param {Stats} stats */
function cycleChart({ days, cycleTime }) {
  const seconds = days.map((day) => day.cycleTime?.medianSeconds ?? 0);
  // Drawn in the largest unit that fits, so that the scale has round numbers.
  const [unit, suffix] = /** @type {const} */ ([
    [86400, "d"],
    [3600, "h"],
    [60, "m"],
  ]).find(([unit]) => Math.max(...seconds) >= 2 * unit) ?? [1, "s"];
  return section(
    "Cycle time",
    h("span.muted", null, "median, from claim to done"),
    barChart({
      summary: `Median cycle time each day. Over the period: ${cycleTime ? duration(cycleTime.medianSeconds) : "none measured"}.`,
      days: days.map((day) => day.date),
      values: seconds.map((value) => value / unit),
      format: (value) => `${value}${suffix}`,
      colour: "IN_REVIEW",
      tip: (day) => [
        seconds[day] ? `Median ${duration(seconds[day])}` : "None measured",
        `${plural(days[day].completed, "card")} completed`,
      ],
    }),
  );
}

/** @param {Stats} stats */
function spendChart({ days, usage }) {
  const inTokens = !usage.microUsd && usage.tokens > 0;
  return section(
    "Spend",
    h("span.muted", null, inTokens ? "tokens a day" : "dollars a day"),
    barChart({
      summary: `Spend each day. Over the period: ${cost(usage) ?? "none"}.`,
      days: days.map((day) => day.date),
      values: days.map((day) => (inTokens ? day.usage.tokens : day.usage.microUsd / 10_000)),
      format: (value) => (inTokens ? shortCount(value) : money(value * 10_000).replace(".00", "")),
      colour: "DONE",
      tip: (day) => [money(days[day].usage.microUsd), tokens(days[day].usage.tokens)],
    }),
  );
}

/** @param {Stats} stats */
const statsView = (stats) => [
  figures([
    ["Completed", count(stats.completed)],
    ["Median cycle time", stats.cycleTime ? duration(stats.cycleTime.medianSeconds) : "–"],
    ["85% finish within", stats.cycleTime ? duration(stats.cycleTime.p85Seconds) : "–"],
    ["Spend", cost(stats.usage) ?? money(0)],
  ]),
  flowChart(stats),
  h("div.halves", null, cycleChart(stats), spendChart(stats)),
];

export function insightView() {
  const { board, cards, complete } = boardState();
  if (!board) return page("Insight", null);
  if (complete && !cards.size) {
    return page(
      "Insight",
      null,
      emptyState(
        "chart",
        "No history yet",
        h("p", null, "Flow, cycle time and spend show here once the board has cards."),
      ),
    );
  }
  const days = PERIODS.includes(param("days")) ? param("days") : "14";
  const since = new Date(Date.now() - (Number(days) - 1) * DAY_MS).toISOString();
  const stats = useData(`stats ${board.id} ${days}`, [tick], () => ask(BoardStats, { board: board.id, since }));
  const period = select(
    "Period",
    days,
    PERIODS.map((days) => [days, `Last ${days} days`]),
    (days) => setParams({ days }),
  );
  return page(
    "Insight",
    h("div.tools", null, period),
    sheet(
      whenLoaded(stats, ({ board }) => board && statsView(board.stats)),
      replayView(board.id, Boolean(board.gates)),
    ),
  );
}
