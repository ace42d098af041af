// Making, changing, pausing and deleting a schedule.
/** @import { Schedule } from "../core/team.js" */
import { CreateSchedule, DeleteSchedule, UpdateSchedule } from "../contract/index.js";
import { h } from "../core/dom.js";
import { readSchedules, useAgents } from "../core/team.js";
import { openDialog } from "../parts/dialog.js";
import { areaField, choiceField, fieldRow, textField } from "../parts/fields.js";
import { report, write } from "./write.js";

/** @param {Pick<Schedule, "prompt" | "cron" | "timezone">} schedule */
const scheduleFields = ({ prompt, cron, timezone }) => [
  areaField("Prompt", "prompt", { value: prompt, required: true, placeholder: "What the agent is told each time." }),
  fieldRow(
    textField("Cron line", "cron", { value: cron, required: true, placeholder: "0 9 * * 1-5" }),
    textField("Time zone", "timezone", { value: timezone, required: true }),
  ),
  h("p.muted", null, "Minute, hour, day, month and weekday. ", h("code", null, "0 9 * * 1-5"), " is 9:00 on weekdays."),
];

export const newSchedule = () =>
  openDialog({
    title: "New schedule",
    action: "Create schedule",
    draft: "new schedule",
    content: () => [
      choiceField(
        "Agent",
        "agent",
        (useAgents().data ?? []).map(({ name }) => [name, name]),
      ),
      scheduleFields({ prompt: "", cron: "", timezone: Intl.DateTimeFormat().resolvedOptions().timeZone }),
    ],
    submit: ({ agent, prompt, cron, timezone }, { key }) =>
      write(CreateSchedule, { agent, prompt, cron, timezone }, key),
  });

/** @param {Schedule} schedule */
export const editSchedule = (schedule) =>
  openDialog({
    title: `Edit this schedule of ${schedule.agent}`,
    action: "Save schedule",
    draft: `edit schedule ${schedule.id}`,
    content: () => scheduleFields(schedule),
    async submit(_, { changesTo }) {
      const present = (await readSchedules()).find(({ id }) => id === schedule.id);
      if (!present) throw new Error("This schedule has been deleted.");
      const { prompt, cron, timezone } = present;
      await write(UpdateSchedule, { scheduleId: schedule.id, ...changesTo({ prompt, cron, timezone }) });
    },
  });

/** @type {(schedule: Schedule, paused: boolean) => unknown} */
export const pauseSchedule = ({ id }, paused) =>
  report(write(UpdateSchedule, { scheduleId: id, paused }), `The schedule is ${paused ? "paused" : "running again"}.`);

/** @param {Schedule} schedule */
export const deleteSchedule = ({ id, agent, prompt }) =>
  openDialog({
    title: `Delete this schedule of ${agent}`,
    action: "Delete schedule",
    danger: true,
    content: () => [
      h("p.clip", null, prompt),
      h("p.muted", null, "Its card is closed, and a run that is under way goes on. To keep it for later, pause it."),
    ],
    submit: () => write(DeleteSchedule, { scheduleId: id }),
  });
