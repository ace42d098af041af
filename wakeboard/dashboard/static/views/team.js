/** @import { SchedulesQuery, SessionInfoFragment as Session } from "../contract/index.js" */
/** @import { Agent } from "../core/team.js" */
import { editBudget, fireSchedule } from "../actions/team.js";
import { Schedules, Sessions } from "../contract/index.js";
import { ask, readAll } from "../core/api.js";
import { boardState } from "../core/board.js";
import { findCard } from "../core/boards.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { cost, count, money, shortCount, tokens } from "../core/format.js";
import { tick } from "../core/render.js";
import { budgetShares, isAtCap, useAgents } from "../core/team.js";
import { avatar, badge, button, emptyState, figures, iconButton, page, person } from "../parts/components.js";
import { section, sheet, time, whenLoaded } from "../parts/components.js";
import { CAUSES, sessionHref, sessionRow } from "../parts/sessions.js";

const PERIODS = { DAY: "today", WEEK: "this week", MONTH: "this month" };

/** @param {Session} session */
const subject = (session) => findCard(session.cardId, session.boardId)?.title ?? CAUSES[session.cause];

/**
 * Spend against whichever of the agent's caps is nearest.
 * @param {Agent} agent
 */
function spendText(agent) {
  const { spent } = agent;
  const [nearest] = budgetShares(agent).sort((a, b) => b.share - a.share);
  if (!nearest) return { share: null, text: cost(spent) ?? money(0) };
  const { unit, cap, share } = nearest;
  return {
    share,
    text:
      unit === "tokens" ? `${shortCount(spent.tokens)} of ${tokens(cap)}` : `${money(spent.microUsd)} of ${money(cap)}`,
  };
}

/** @param {Agent} agent */
function budgetView(agent) {
  const { share, text } = spendText(agent);
  const period = agent.budget && PERIODS[agent.budget.period];
  const percent = Math.min(100, Math.floor((share ?? 0) * 100));
  const meter = { role: "meter", "aria-label": `Budget used by ${agent.name}`, "aria-valuenow": percent };
  return h(
    "div.budget",
    null,
    h("div.budget-text", null, h("span", null, text), h("span.muted", null, share === null ? "no cap" : period)),
    share !== null &&
      h(
        "div.meter",
        { ...meter, "data-tone": percent >= 100 ? "bad" : percent >= 80 ? "warn" : "accent" },
        h("div", { style: { width: `${percent}%` } }),
      ),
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
        h("span.clip", null, subject(session)),
        own.length > 1 && h("span.muted", null, `+${own.length - 1}`),
      )
    : h("span.doing.muted", null, agent.busy ? "Busy" : "Idle");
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
  );
}

/** @param {SchedulesQuery["schedules"]["nodes"][number]} schedule */
const scheduleRow = (schedule) =>
  h(
    "li.row.schedule",
    { key: schedule.id },
    h(
      "div.row-main",
      null,
      h("strong.clip", null, schedule.prompt.split("\n")[0]),
      h(
        "div.meta",
        null,
        person(schedule.agent),
        h("code", null, schedule.cron),
        h("span.muted", null, schedule.timezone),
      ),
      schedule.skippedBecause && h("p.muted", null, `The last fire started nothing: ${schedule.skippedBecause}`),
    ),
    schedule.paused ? badge("Paused") : schedule.nextFireAt && time(schedule.nextFireAt),
    button("Run now", () => fireSchedule(schedule.id), { icon: "play", needs: "write" }),
  );

export function teamView() {
  const { cursor } = boardState();
  const agents = useAgents();
  const runs = useData(
    "runs",
    [tick, cursor],
    async () => {
      const [running, queued, recent] = await Promise.all([
        ask(Sessions, { status: ["RUNNING"], first: 200 }),
        ask(Sessions, { status: ["QUEUED"], first: 200 }),
        ask(Sessions, { newestFirst: true, first: 25 }),
      ]);
      return { running: running.sessions, queued: queued.sessions, recent: recent.sessions };
    },
    1000,
  );
  const schedules = useData("schedules", [tick], () =>
    readAll(async (after) => (await ask(Schedules, { after })).schedules),
  );
  if (agents.data?.length === 0) {
    const help = [
      h("p", null, "Describe your agents in a team file, then run:"),
      h("pre.code", null, "wakeboard apply team.toml"),
    ];
    return page("Team", null, emptyState("team", "No agents yet", help));
  }
  const live = [...(runs.data?.running.nodes ?? []), ...(runs.data?.queued.nodes ?? [])];
  const list = (/** @type {import("../core/dom.js").Children} */ rows, /** @type {string} */ none) =>
    rows.length ? h("ul.rows", null, rows) : h("p.placeholder", null, none);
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
        whenLoaded(agents, (all) =>
          h(
            "ul.rows",
            null,
            all.toSorted((a, b) => Number(b.busy) - Number(a.busy)).map((agent) => agentRow(agent, live)),
          ),
        ),
      ),
      section(
        "Schedules",
        null,
        whenLoaded(schedules, ({ nodes }) =>
          list(nodes.map(scheduleRow), "No schedules. Add one to the team file for work that recurs."),
        ),
      ),
      section(
        "Recent runs",
        null,
        whenLoaded(runs, ({ recent }) =>
          list(
            recent.nodes.map((run) => sessionRow(run, { about: subject(run) })),
            "No runs yet. Assign a card to start one.",
          ),
        ),
      ),
    ),
  );
}
