/** @import { Schedule } from "../core/team.js" */
import { deleteSchedule, editSchedule, newSchedule, pauseSchedule } from "../actions/schedules.js";
import { fireSchedule } from "../actions/team.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { readSchedules, useStamp } from "../core/team.js";
import { inPlainWords } from "../core/wording.js";
import { badge, button, iconButton, person, rowsOr, section, time, whenLoaded } from "../parts/components.js";

/** @param {Schedule} schedule */
function scheduleRow(schedule) {
  const { id, agent, prompt, cron, timezone, paused, nextFireAt, skippedBecause } = schedule;
  return h(
    "li.row.schedule",
    { key: id },
    h(
      "div.row-main",
      null,
      h("strong.clip", null, prompt.split("\n")[0]),
      h(
        "div.meta",
        null,
        person(agent),
        h("code", null, cron),
        h("span.muted", null, timezone),
        paused ? badge("Paused") : nextFireAt && h("span.muted", null, "Next ", time(nextFireAt)),
      ),
      skippedBecause && h("p.muted", null, `Nothing started last time. ${inPlainWords(skippedBecause)}`),
    ),
    h(
      "div.tools",
      null,
      button("Run now", () => fireSchedule(id), { icon: "play", needs: "write" }),
      button(paused ? "Resume" : "Pause", () => pauseSchedule(schedule, !paused), { needs: "write" }),
      iconButton("edit", "Edit the schedule", () => editSchedule(schedule), { needs: "write" }),
      iconButton("close", "Delete the schedule", () => deleteSchedule(schedule), { needs: "write" }),
    ),
  );
}

export const schedulesSection = () =>
  section(
    "Schedules",
    h("div.section-tools", null, button("New schedule", newSchedule, { icon: "plus", needs: "write" })),
    whenLoaded(useData("schedules", [useStamp("schedules")], readSchedules), (schedules) =>
      rowsOr(schedules.map(scheduleRow), "No schedules. Add one for work that recurs."),
    ),
  );
