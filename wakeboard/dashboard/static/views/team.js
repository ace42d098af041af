/** @import { SessionInfoFragment as Session } from "../contract/index.js" */
/** @import { Agent } from "../core/team.js" */
import { editBudget, resumeAgent } from "../actions/team.js";
import { Sessions, Spend } from "../contract/index.js";
import { ask } from "../core/api.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { count, money, secondsSince, shortCount, tokens } from "../core/format.js";
import { budgetShares, isAtCap, useAgents, useStamp } from "../core/team.js";
import { reasonText } from "../core/wording.js";
import { avatar, badge, button, emptyState, figures, iconButton, page } from "../parts/components.js";
import { section, sheet, time, whenLoaded } from "../parts/components.js";
import { sessionHref } from "../parts/sessions.js";
import { chosenPeriod, periodSelect, spendTable } from "../parts/spend.js";
import { runsSection, subjectOf } from "./team-runs.js";
import { schedulesSection } from "./team-schedules.js";

const MOMENT_SECONDS = 10;
const BUDGET_PERIODS = { DAY: "today", WEEK: "this week", MONTH: "this month" };

/**
 * @param {Agent} agent
 * @param {ReturnType<typeof budgetShares>[number]} used
 */
function capView({ name, spent, budget }, { unit, cap, share }) {
  const inTokens = unit === "tokens";
  const text = inTokens ? `${shortCount(spent.tokens)} of ${tokens(cap)}` : `${money(spent.microUsd)} of ${money(cap)}`;
  const percent = Math.min(100, Math.floor(share * 100));
  const meter = {
    role: "meter",
    "aria-label": `${inTokens ? "Token" : "Dollar"} budget used by ${name}`,
    "aria-valuenow": percent,
    "data-tone": percent >= 100 ? "bad" : percent >= 80 ? "warn" : "accent",
  };
  return [
    h("div.budget-text", null, h("span", null, text), h("span.muted", null, budget && BUDGET_PERIODS[budget.period])),
    h("div.meter", meter, h("div", { style: { width: `${percent}%` } })),
  ];
}

/** @param {Agent} agent */
function budgetView(agent) {
  const caps = budgetShares(agent).map((used) => capView(agent, used));
  return h("div.budget", null, caps.length ? caps : h("span.muted", null, "No cap"));
}

/** @param {Agent} agent */
function cooldownView({ name, cooldown }) {
  if (!cooldown) return null;
  const { reason, until, sessionId, probeId } = cooldown;
  const next = probeId
    ? "One run is testing whether it can work again"
    : secondsSince(until) > -MOMENT_SECONDS
      ? "It is about to try again"
      : ["It tries again ", time(until)];
  return h(
    "div.notice.cooldown",
    { "data-tone": "warn" },
    h(
      "p",
      null,
      `${reasonText(reason)}. `,
      next,
      ". ",
      h("a", { href: sessionHref({ id: sessionId }) }, "See the run"),
    ),
    button("Resume", () => resumeAgent(name), { needs: "write", "aria-label": `Resume ${name}` }),
  );
}

/**
 * @param {Agent} agent
 * @param {Session[]} live
 */
function agentRow(agent, live) {
  const own = live.filter((session) => session.agent === agent.name);
  const session = own.find(({ status }) => status === "RUNNING") ?? own[0];
  const doing = session
    ? h(
        "a.doing",
        { href: sessionHref(session) },
        session.status === "RUNNING"
          ? h("span.pulse", { role: "img", "aria-label": "Running" })
          : badge("Queued", "warn"),
        h("span.clip", null, subjectOf(session)),
        own.length > 1 && h("span.muted", null, `+${own.length - 1}`),
      )
    : h("span.doing.muted", null, agent.busy ? "Busy" : agent.cooldown ? "Cooling down" : "Idle");
  return h(
    "li.row.agent",
    { key: agent.id },
    avatar(agent.name),
    h(
      "div.row-main",
      null,
      h("div.meta", null, h("strong.clip", null, agent.name), agent.ceo && badge("CEO", "accent")),
      agent.description && h("p.muted.clip", { title: agent.description }, agent.description),
    ),
    doing,
    budgetView(agent),
    iconButton("edit", `Edit the budget of ${agent.name}`, () => editBudget(agent), { needs: "write" }),
    cooldownView(agent),
  );
}

/**
 * Those that cool down come first, and then those at work.
 * @param {Agent} agent
 */
const prominence = ({ cooldown, busy }) => (cooldown ? 2 : Number(busy));

function spendSection() {
  const { hours, since } = chosenPeriod();
  const spend = useData(`spend ${hours}`, [useStamp("sessions")], () => ask(Spend, { since }));
  return section(
    "Spend",
    h("div.section-tools", null, periodSelect()),
    whenLoaded(spend, ({ report }) => spendTable(report)),
  );
}

export function teamView() {
  const agents = useAgents();
  const runs = useData("live runs", [useStamp("sessions")], async () => {
    const [running, queued] = await Promise.all([
      ask(Sessions, { status: ["RUNNING"], first: 200 }),
      ask(Sessions, { status: ["QUEUED"], first: 200 }),
    ]);
    return { running: running.sessions, queued: queued.sessions };
  });
  if (agents.data?.length === 0) {
    const help = [
      h("p", null, "Describe your agents in a team file, then run:"),
      h("pre.code", null, "wakeboard apply team.toml"),
    ];
    return page("Team", null, emptyState("team", "No agents yet", help));
  }
  const live = [...(runs.data?.running.nodes ?? []), ...(runs.data?.queued.nodes ?? [])];
  return page(
    "Team",
    null,
    sheet(
      figures([
        ["Agents", agents.data && count(agents.data.length)],
        ["Running", runs.data && count(runs.data.running.totalCount)],
        ["Queued", runs.data && count(runs.data.queued.totalCount)],
        ["At their cap", agents.data && count(agents.data.filter(isAtCap).length)],
      ]),
      section(
        "Agents",
        null,
        whenLoaded(agents, (all) => [
          h(
            "ul.rows",
            null,
            all.toSorted((a, b) => prominence(b) - prominence(a)).map((agent) => agentRow(agent, live)),
          ),
          all.some(({ budget }) => budget) &&
            h("p.muted", null, "A cap also counts the runs that its agent delegated, and its period is in UTC."),
        ]),
      ),
      spendSection(),
      schedulesSection(),
      runsSection(),
    ),
  );
}
