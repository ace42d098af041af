// Charts with one value, or one stack of values, for each day.
/** @import { Place } from "../core/columns.js" */
/** @import { Child } from "../core/dom.js" */
import { h } from "../core/dom.js";

const dayName = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/**
 * @typedef {object} Chart
 * @property {string} summary What the chart shows, for those who cannot see it.
 * @property {string[]} days
 * @property {(value: number) => string} format
 */

/**
 * The top of a scale of four round steps, none smaller than 1.
 * @param {number} largest
 */
function scaleTop(largest) {
  const step = Math.max(1, largest / 4);
  const magnitude = 10 ** Math.floor(Math.log10(step));
  return 4 * magnitude * ([1, 2, 3, 5].find((factor) => factor * magnitude >= step) ?? 10);
}

/**
 * Tab reaches a chart's last day, and these keys the others.
 * @param {KeyboardEvent & { target: HTMLElement, currentTarget: HTMLElement }} event
 */
function goToDay(event) {
  const days = /** @type {HTMLElement[]} */ ([...event.currentTarget.querySelectorAll(".day")]);
  const here = days.indexOf(event.target);
  const next = { ArrowLeft: here - 1, ArrowRight: here + 1, Home: 0, End: days.length - 1 }[event.key];
  if (next === undefined || event.altKey || event.metaKey) return;
  event.preventDefault();
  days[next]?.focus();
}

/**
 * @param {Chart} chart
 * @param {{ top: number, height: number, backdrop?: Child, mark?: (day: number) => Child, tip: (day: number) => string[] }} plot
 */
function frame({ summary, days, format }, { top, height, backdrop, mark, tip }) {
  const name = (/** @type {number} */ index) => dayName.format(new Date(days[index]));
  const labelled = [...new Set([0, Math.floor(days.length / 2), days.length - 1])];
  const columns = days.map((_, day) =>
    h(
      "div.day",
      {
        class: day >= days.length / 2 && "late",
        role: "img",
        "aria-label": `${name(day)}: ${tip(day).join(", ")}`,
        tabindex: day === days.length - 1 ? 0 : -1,
      },
      mark?.(day),
      h(
        "div.tip",
        null,
        h("strong", null, name(day)),
        tip(day).map((line) => h("span", null, line)),
      ),
    ),
  );
  return h(
    "div.box",
    null,
    h(
      "div.chart",
      { role: "group", "aria-label": summary, onkeydown: goToDay, style: { "--height": `${height}px` } },
      h(
        "div.chart-scale",
        null,
        [0, 1, 2, 3, 4].map((step) => h("span", null, format((top * step) / 4))),
      ),
      h("div.plot", null, backdrop, columns),
      h(
        "div.chart-days",
        null,
        labelled.map((day) => h("span", null, name(day))),
      ),
    ),
  );
}

/**
 * @param {Chart & { values: number[], colour: Place, tip: (day: number) => string[] }} chart
 */
export function barChart({ values, colour, tip, ...chart }) {
  const top = scaleTop(Math.max(...values));
  const mark = (/** @type {number} */ day) =>
    h("div.bar", { "data-place": colour, style: { height: `${(100 * values[day]) / top}%` } });
  return frame(chart, { top, height: 160, mark, tip });
}

/**
 * @param {Chart & { series: { name: string, colour: Place, values: number[] }[] }} chart The first series is lowest.
 */
export function stackedChart({ series, ...chart }) {
  const { length } = chart.days;
  const levels = [Array(length).fill(0)];
  for (const [index, { values }] of series.entries())
    levels.push(values.map((value, day) => value + levels[index][day]));
  const top = scaleTop(Math.max(...levels[series.length]));
  // Each day's point is in the middle of its column, and the line runs level from there to the plot's two edges.
  const line = (/** @type {number[]} */ level) => [
    `0 ${top - level[0]}`,
    ...level.map((value, day) => `${day + 0.5} ${top - value}`),
    `${length} ${top - level[length - 1]}`,
  ];
  const bands = series.map(({ colour }, index) => {
    const upper = line(levels[index + 1]).join("L");
    const lower = line(levels[index]).reverse().join("L");
    return h(
      "g",
      { "data-place": colour },
      h("path.band", { d: `M${upper}L${lower}Z` }),
      h("path.band-top", { d: `M${upper}` }),
    );
  });
  const backdrop = h("svg", { viewBox: `0 0 ${length} ${top}`, preserveAspectRatio: "none" }, bands.reverse());
  const tip = (/** @type {number} */ day) => series.map(({ name, values }) => `${name}: ${values[day]}`).reverse();
  return frame(chart, { top, height: 220, backdrop, tip });
}
