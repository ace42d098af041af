/** @import { BudgetPeriod } from "../contract/index.js" */
/** @import { Agent } from "../core/team.js" */
import { CancelSession, FireSchedule, ResumeAgent, UpdateAgent } from "../contract/index.js";
import { h } from "../core/dom.js";
import { words } from "../core/format.js";
import { inPlainWords } from "../core/wording.js";
import { openDialog } from "../parts/dialog.js";
import { choiceField, fieldRow, textField } from "../parts/fields.js";
import { report, write } from "./write.js";

/** @param {Agent} agent */
export function editBudget({ name, budget }) {
  const amount = { type: "number", min: 0, placeholder: "No cap" };
  const dollars = typeof budget?.microUsd === "number" ? budget.microUsd / 1e6 : "";
  openDialog({
    title: `Budget for ${name}`,
    action: "Save budget",
    content: () => [
      h("p.muted", null, "At its cap an agent starts no run until the next period."),
      fieldRow(
        textField("Dollars", "usd", { ...amount, step: "any", value: dollars }),
        textField("Tokens", "tokens", { ...amount, value: budget?.tokens ?? "" }),
        choiceField(
          "Each",
          "period",
          ["DAY", "WEEK", "MONTH"].map((period) => [period, words(period)]),
          budget?.period,
        ),
      ),
    ],
    submit: ({ usd, tokens, period }) =>
      write(UpdateAgent, {
        name,
        budget: {
          microUsd: usd ? Math.round(Number(usd) * 1e6) : null,
          tokens: tokens ? Number(tokens) : null,
          period: /** @type {BudgetPeriod} */ (period),
        },
      }),
  });
}

export const resumeAgent = (/** @type {string} */ name) =>
  report(write(ResumeAgent, { name }), `${name} can start again.`);

/** @param {{ id: string, agent: string }} session */
export const stopSession = (session) =>
  openDialog({
    title: `Stop this run of ${session.agent}`,
    action: "Stop run",
    danger: true,
    content: () => h("p.muted", null, "The runs that it started stop too, and a card that it holds is parked."),
    submit: () => write(CancelSession, { sessionId: session.id }),
  });

/** @param {string} scheduleId */
export const fireSchedule = (scheduleId) =>
  report(
    write(FireSchedule, { scheduleId }).then(({ schedule: { skippedBecause } }) => {
      if (skippedBecause) throw new Error(`Nothing started. ${inPlainWords(skippedBecause)}`);
    }),
    "A run is queued.",
  );

export const explainGateway = () =>
  openDialog({
    title: "Start a worker",
    content: () => [
      h("p.muted", null, "A run is queued, and no worker has taken it. On the machine where the agent should run:"),
      h("pre.code", null, "wakeboard worker team.toml"),
      h(
        "p.muted",
        null,
        "If a worker is running already, its team file may not list this agent, or it may be at its limit of runs.",
      ),
    ],
  });
