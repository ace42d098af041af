// What was spent in a period that the reader chooses. Team and Report both show it.
/** @import { SpendQuery } from "../contract/index.js" */
/** @import { Child } from "../core/dom.js" */
import { h } from "../core/dom.js";
import { count, money, totalUsage } from "../core/format.js";
import { param, setParams } from "../core/route.js";
import { person, select } from "./components.js";

/** @typedef {{ tokens: number, microUsd: number }} Usage */

const HOUR_MS = 3_600_000;
const PERIODS = [
  ["12", "Last 12 hours"],
  ["24", "Last 24 hours"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
];

/** The period that the address names. By default it is the same as the API's and the CLI's. */
export function chosenPeriod() {
  const [hours, name] = PERIODS.find(([hours]) => hours === param("hours")) ?? PERIODS[0];
  return { hours, name, since: new Date(Date.now() - Number(hours) * HOUR_MS).toISOString() };
}

export const periodSelect = () => select("Period", chosenPeriod().hours, PERIODS, (hours) => setParams({ hours }));

/** @type {(name: Child, runs: number | null, usage: Usage) => Child} */
const line = (name, runs, { microUsd, tokens }) =>
  h(
    "tr",
    null,
    h("th", { scope: "row" }, name),
    h("td", null, runs === null ? "" : count(runs)),
    h("td", null, microUsd || !tokens ? money(microUsd) : "—"),
    h("td", null, count(tokens)),
  );

/**
 * Each run counts once, for the agent that ran it, so the lines add up to the total.
 * @param {SpendQuery["report"]} report
 */
export function spendTable({ agents, runs, usage, usageUnderWay }) {
  const listed = totalUsage(agents.map((each) => each.usage));
  const otherRuns = runs - agents.reduce((sum, each) => sum + each.runs, 0);
  const otherUsage = { tokens: usage.tokens - listed.tokens, microUsd: usage.microUsd - listed.microUsd };
  const heads = ["Agent", "Runs", "Dollars", "Tokens"].map((name) => h("th", { scope: "col" }, name));
  return h(
    "table.rows.spend",
    null,
    h("thead", null, h("tr", null, heads)),
    h(
      "tbody",
      null,
      agents.map((each) => line(person(each.agent), each.runs, each.usage)),
      otherRuns > 0 && line("Other agents", otherRuns, otherUsage),
      usageUnderWay.tokens + usageUnderWay.microUsd > 0 && line("Still running", null, usageUnderWay),
    ),
    h("tfoot", null, line("Total", runs, totalUsage([usage, usageUnderWay]))),
  );
}
