// What a row of Needs you holds, so that it can be answered without opening its card.
/** @import { NeedyCard } from "../actions/needs.js" */
import { changeHref } from "../actions/changes.js";
import { report, write } from "../actions/write.js";
import { ReplyToCard, SubmittedWork } from "../contract/index.js";
import { ask } from "../core/api.js";
import { boardState } from "../core/board.js";
import { useBoards } from "../core/boards.js";
import { useData } from "../core/data.js";
import { h } from "../core/dom.js";
import { plural, words } from "../core/format.js";
import { linkTo } from "../core/route.js";
import { button, prose, submitButton, whenLoaded } from "./components.js";
import { areaField } from "./fields.js";
import { formView } from "./form.js";
import { markdown } from "./markdown.js";
import { toast } from "./toast.js";

/** @param {NeedyCard} card */
export function answerForm({ id: cardId, number, question }) {
  const answered = `Answered #${number}.`;
  const options = (question?.options ?? []).map((body) =>
    button(body, () => report(write(ReplyToCard, { cardId, body }), answered), { key: body, needs: "write" }),
  );
  return formView(
    {
      id: `answer ${cardId}`,
      fields: [
        options.length > 0 && h("div.tools", { role: "group", "aria-label": "Suggested answers" }, options),
        areaField("Your answer", "body", { id: `answer-${cardId}`, required: true, rows: 2 }),
      ],
      buttons: h("div.tools", null, submitButton("Send answer", { class: "primary" })),
      submit: ({ body }, { key }) => write(ReplyToCard, { cardId, body }, key),
      onsent: () => toast(answered, "good"),
    },
    { class: "need-detail" },
  );
}

/**
 * Each board numbers its own cards, so a list of all boards' cards says where one is. Nothing on the selected board.
 * @param {string | null} boardId
 * @param {string} [cardId]
 */
export function otherBoardLink(boardId, cardId) {
  const board = useBoards().find(({ id }) => id === boardId && id !== boardState().board?.id);
  return (
    board && h("a", { href: linkTo("/board", { board: boardId, card: cardId }) }, `On ${board.owner.name}’s board`)
  );
}

/** @type {(name: string, text: string) => import("../core/dom.js").Child} */
const named = (name, text) => h("p", null, h("strong", null, `${name}: `), text);

/**
 * The work that waits for an approval or a check, and what others made of it.
 * @param {NeedyCard} card
 */
export function submittedWork({ id, boardId, version, noteHtml }) {
  const work = useData(`submitted work ${id}`, [version], () => ask(SubmittedWork, { id }));
  const shown = whenLoaded(work, ({ card }) => {
    const { gate, change } = card ?? {};
    const summary = gate?.artifact ? prose(gate.artifact) : noteHtml && markdown(noteHtml);
    const reviews = gate?.reviews.filter(({ revision }) => revision === gate.revision) ?? [];
    return [
      gate?.criteria && named("Criteria", gate.criteria),
      summary && h("div.box.excerpt", { tabindex: 0, role: "group", "aria-label": "The work" }, summary),
      reviews.map(({ reviewer, verdict, notes }) => named(reviewer, `${words(verdict)}. ${notes ?? ""}`)),
      change &&
        h(
          "p",
          null,
          h("a", { href: changeHref({ id, boardId }) }, `See the diff of ${plural(change.fileCount, "file")}`),
          change.check && `. Its check ${change.check.passed ? "passed" : "failed"}.`,
        ),
    ];
  });
  return h("div.need-detail", null, shown);
}
