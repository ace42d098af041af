// What a person does to a gated card: planning, checking, approving and forcing it.
/** @import { Risk, Stage } from "../contract/index.js" */
/** @import { Card } from "../core/board.js" */
/** @import { Place } from "../core/columns.js" */
/** @import { FullCard } from "./cards.js" */
import { ApproveCard, ApproveChange, ForceCard, PlanCard, RecordCheck } from "../contract/index.js";
import { STAGES } from "../core/columns.js";
import { h } from "../core/dom.js";
import { placeName, words } from "../core/format.js";
import { openDialog } from "../parts/dialog.js";
import { areaField, choiceField, fieldRow, joinList, splitList, textField } from "../parts/fields.js";
import { agentOptions, readCard } from "./cards.js";
import { report, write } from "./write.js";

const RISKS = ["LOW", "MED", "HIGH", "CRITICAL"].map((risk) => [risk, risk === "MED" ? "Medium" : words(risk)]);

/** @param {Card} card */
export const planCard = (card) => report(readCard(card.id).then(openPlanner));

/**
 * A plan replaces the whole of the last one, so the form holds every part of that.
 * @param {FullCard} card
 */
function openPlanner(card) {
  const { criteria, scope = [], risk, budgetTokens, deadlineSeconds, evalThreshold } = card.gate ?? {};
  const optional = { type: "number", min: 0, placeholder: "Default" };
  openDialog({
    title: `Plan #${card.number}`,
    action: "Plan card",
    draft: `plan ${card.id}`,
    content: () => [
      areaField("Acceptance criteria", "criteria", {
        value: criteria,
        required: true,
        placeholder: "What reviewers will hold it to.",
      }),
      fieldRow(
        choiceField("Worker", "assignee", agentOptions(card), card.assignee),
        choiceField("Risk", "risk", RISKS, risk),
      ),
      textField("Scope", "scope", {
        value: joinList(scope),
        placeholder: "src/**, docs/** (empty: all that the policy allows)",
      }),
      fieldRow(
        textField("Token budget", "tokens", { ...optional, value: budgetTokens }),
        textField("Deadline, minutes", "minutes", {
          ...optional,
          step: "any",
          value: deadlineSeconds && deadlineSeconds / 60,
        }),
        textField("Eval score needed", "score", {
          ...optional,
          max: 1,
          step: "any",
          value: evalThreshold,
          placeholder: "None",
        }),
      ),
    ],
    async submit(values) {
      // Only a card in the backlog takes a plan.
      if (card.gate?.stage === "BLOCKED" && (await readCard(card.id)).gate?.stage === "BLOCKED")
        await write(ForceCard, { cardId: card.id, stage: "BACKLOG", reason: "To plan it again." });
      await write(PlanCard, {
        cardId: card.id,
        criteria: values.criteria,
        assignee: values.assignee ?? "",
        risk: /** @type {Risk} */ (values.risk),
        scope: splitList(values.scope),
        budgetTokens: values.tokens ? Number(values.tokens) : null,
        deadlineSeconds: values.minutes ? Math.round(Number(values.minutes) * 60) : null,
        evalThreshold: values.score ? Number(values.score) : null,
      });
    },
  });
}

/**
 * @param {Card} card
 * @param {Place} [place]
 */
export const forceCard = (card, place) =>
  openDialog({
    title: `Force #${card.number} past its gates`,
    action: "Force card",
    danger: true,
    needs: "force",
    draft: `force ${card.id} ${place ?? ""}`,
    content: () => [
      h("p.muted", null, "This skips the gates. The card’s history will show that you forced it, and why."),
      choiceField(
        "Stage",
        "stage",
        STAGES.map((stage) => [stage, placeName(stage)]),
        place ?? card.gate?.stage,
      ),
      areaField("Reason", "reason", { required: true, autofocus: true }),
    ],
    submit: ({ stage, reason }) => write(ForceCard, { cardId: card.id, stage: /** @type {Stage} */ (stage), reason }),
  });

/**
 * Asks again whoever has not passed the work that was submitted. None of that work is redone.
 * @param {Card} card
 */
export const reviewAgain = (card) =>
  report(
    write(ForceCard, { cardId: card.id, stage: "IN_REVIEW", reason: "To have the same work reviewed again." }),
    `#${card.number} is back in review.`,
  );

/**
 * For the revision on the screen, so that a result is not taken for work submitted since.
 * @param {Card} card
 */
export const recordCheck = (card) =>
  report(readCard(card.id).then(({ gate }) => openCheckForm(card, gate?.evalThreshold ?? null)));

/**
 * @param {Card} card
 * @param {number | null} threshold A card that has one is checked by an eval, and any other by tests.
 */
function openCheckForm(card, threshold) {
  const revision = card.gate?.revision ?? 0;
  const results = [
    ["", "Choose…"],
    ["passed", "Passed"],
    ["failed", "Failed"],
  ];
  openDialog({
    title: `Record a check of #${card.number}`,
    action: "Record check",
    needs: "check",
    draft: `check ${card.id} ${revision}`,
    content: () => [
      h(
        "p.muted",
        null,
        `Say what you found when you checked revision ${revision}. It is recorded under your name, and a failure sends the card back.`,
      ),
      threshold === null
        ? choiceField("Tests", "tests", results, "", { required: true })
        : textField(`Eval score (${threshold} passes)`, "score", {
            type: "number",
            min: 0,
            max: 1,
            step: "any",
            required: true,
          }),
      areaField("Notes", "notes", { placeholder: "What you ran, and what it printed." }),
    ],
    submit: ({ tests, score, notes }, { key }) =>
      write(
        RecordCheck,
        {
          cardId: card.id,
          revision,
          notes: notes || undefined,
          ...(threshold === null ? { testsPassed: tests === "passed" } : { evalScore: Number(score) }),
        },
        key,
      ),
  });
}

/**
 * Answers for the commit or revision on the screen, so that work submitted since is not approved unseen.
 * @type {(card: Card, approved: boolean, notes?: string) => Promise<unknown>}
 */
const answer = (card, approved, notes) =>
  card.change?.state === "APPROVAL"
    ? write(ApproveChange, { cardId: card.id, head: card.change.head ?? "", approved, notes })
    : write(ApproveCard, { cardId: card.id, revision: card.gate?.revision ?? 0, approved, notes });

/** @param {Card} card */
export const approveCard = (card) => report(answer(card, true), `Approved #${card.number}.`);

/** @param {Card} card */
export const rejectCard = (card) =>
  openDialog({
    title: `Reject #${card.number}`,
    action: "Reject card",
    danger: true,
    needs: "approve",
    draft: `reject ${card.id}`,
    content: () =>
      areaField("Reason", "reason", { placeholder: "What is wrong? Its agent reads this if it is retried." }),
    submit: ({ reason }) => answer(card, false, reason || undefined),
  });
