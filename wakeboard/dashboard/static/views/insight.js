/** @import { BoardStatsQuery } from "../contract/index.js" */
import { BoardStats } from "../contract/index.js";
import { ask } from "../core/api.js";
import { boardState } from "../core/board.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, duration, money, placeName, plural, shortCount, tokens } from "../core/format.js";
import { param, setParams } from "../core/route.js";
import { useStamp } from "../core/team.js";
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
    name: colour === "DONE" ? "Done or cancelled" : placeName(colour),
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

/**
 * Some agents report only tokens, so neither unit tells the whole of it. Dollars are drawn in cents, for a round scale.
 * @type {{ unit: "microUsd" | "tokens", title: string, step: number, format: (amount: number) => string }[]}
 */
const UNITS = [
  { unit: "microUsd", title: "Spend", step: 10_000, format: money },
  { unit: "tokens", title: "Tokens", step: 1, format: shortCount },
];

/** @type {(stats: Stats, unit: (typeof UNITS)[number]) => import("../core/dom.js").Child} */
const usageChart = ({ days, usage }, { unit, title, step, format }) =>
  section(
    title,
    h("span.muted", null, "a day"),
    barChart({
      summary: `${title} each day. Over the period: ${format(usage[unit])}.`,
      days: days.map((day) => day.date),
      values: days.map((day) => day.usage[unit] / step),
      format: (value) => format(value * step).replace(".00", ""),
      colour: "DONE",
      tip: (day) => [money(days[day].usage.microUsd), tokens(days[day].usage.tokens)],
    }),
  );

/** @type {(value: string, part: string | false | null) => import("../core/dom.js").Child} */
const withPart = (value, part) => [value, part && h("small", null, part)];

/** @param {Stats} stats */
function statsView(stats) {
  const { completed, cancelled, cycleTime, usage, usageWithoutCard } = stats;
  return [
    figures([
      [
        "Completed",
        withPart(count(completed), cancelled ? `and ${count(cancelled)} cancelled, in this period` : "in this period"),
      ],
      [
        "Median cycle time",
        withPart(
          cycleTime ? duration(cycleTime.medianSeconds) : "–",
          cycleTime && `85% within ${duration(cycleTime.p85Seconds)}`,
        ),
      ],
      ...UNITS.map(({ unit, title, format }) => {
        const part =
          usageWithoutCard[unit] > 0 && `${format(usageWithoutCard[unit])} of it on no card, such as digests`;
        return /** @type {[string, import("../core/dom.js").Child]} */ ([title, withPart(format(usage[unit]), part)]);
      }),
    ]),
    flowChart(stats),
    cycleChart(stats),
    h(
      "div.halves",
      null,
      UNITS.map((unit) => usageChart(stats, unit)),
    ),
  ];
}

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
  const stats = useData(`stats ${board.id} ${days}`, [useStamp("boards"), useStamp("agents")], () =>
    ask(BoardStats, { board: board.id, since }),
  );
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
      // After the charts, so that they do not push it out of sight as they arrive.
      (stats.data || stats.error) && replayView(board.id, Boolean(board.gates)),
    ),
  );
}
