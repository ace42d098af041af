// A person's answer to a card's change, short of approving or rejecting it (see gates.js).
/** @import { Card } from "../core/board.js" */
import { ReplyToCard } from "../contract/index.js";
import { h } from "../core/dom.js";
import { linkTo } from "../core/route.js";
import { openDialog } from "../parts/dialog.js";
import { areaField } from "../parts/fields.js";
import { write } from "./write.js";

/** @param {Pick<Card, "id" | "boardId">} card */
export const changeHref = ({ id, boardId }) => linkTo(`/change/${id}`, { board: boardId });

/** @param {Card} card */
export const requestChanges = (card) =>
  openDialog({
    title: `Request changes to #${card.number}`,
    action: "Send to the agent",
    draft: `request changes ${card.id}`,
    content: () => [
      h("p.muted", null, "The card goes back to its agent, which carries on from this diff."),
      areaField("What should change", "body", { required: true, autofocus: true, rows: 6 }),
    ],
    submit: ({ body }, { key }) => write(ReplyToCard, { cardId: card.id, body }, key),
  });
