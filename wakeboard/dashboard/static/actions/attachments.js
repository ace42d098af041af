// Adding, saving and deleting a card's files.
/** @import { AttachmentInfoFragment as Attachment } from "../contract/index.js" */
import { CardAttachments, DeleteAttachment, downloadAttachment, uploadAttachment } from "../contract/index.js";
import { ask, server } from "../core/api.js";
import { refreshData } from "../core/data.js";
import { h } from "../core/dom.js";
import { readDraft, saveDraft } from "../core/drafts.js";
import { redraw } from "../core/render.js";
import { whyNot } from "../core/viewer.js";
import { explain } from "../core/wording.js";
import { openDialog } from "../parts/dialog.js";
import { dismissFailure, toast } from "../parts/toast.js";
import { report, write } from "./write.js";

/** @typedef {{ cardId: string, name: string, forComment: boolean, done: Promise<unknown> }} Upload */
/** @type {Set<Upload>} */
const uploads = new Set();
/** Files go one at a time, which keeps their order and leaves the browser's other connections to the page. */
let lastUpload = Promise.resolve();

addEventListener("beforeunload", (event) => uploads.size > 0 && event.preventDefault());

/** @param {string} cardId */
export const uploadsTo = (cardId) => [...uploads].filter((upload) => upload.cardId === cardId);

/**
 * The files that go with the card's unsent comment. Like its text, the list outlasts a reload.
 * @param {string} cardId
 */
export const draftFileIds = (cardId) => readDraft(`files ${cardId}`)?.edits.ids.to.split(" ") ?? [];

/** @type {(cardId: string, ids: string[]) => void} */
const setDraftFileIds = (cardId, ids) =>
  saveDraft(`files ${cardId}`, { edits: ids.length ? { ids: { from: "", to: ids.join(" ") } } : {}, key: "" });

/** @param {string} cardId */
export const forgetDraftFiles = (cardId) => setDraftFileIds(cardId, []);

/**
 * @param {string} cardId
 * @param {File[]} files
 * @param {boolean} forComment Whether they also go with the comment that is being written.
 */
export function attachFiles(cardId, files, forComment) {
  const refusal = whyNot("write");
  if (refusal) return toast(refusal, "bad");
  dismissFailure();
  /** @type {string[]} */
  const failures = [];
  for (const file of files) {
    const done = lastUpload.then(async () => {
      const { id } = await uploadAttachment(server, { cardId, name: file.name, file });
      if (forComment) setDraftFileIds(cardId, [...draftFileIds(cardId), id]);
    });
    const upload = { cardId, name: file.name, forComment, done };
    uploads.add(upload);
    lastUpload = done
      .catch((error) => {
        failures.push(`${file.name} was not attached. ${explain(error)}`);
        toast(failures.join(" "), "bad");
      })
      .finally(() => {
        uploads.delete(upload);
        refreshData();
      });
  }
  redraw();
}

/**
 * The ids for the comment, once its uploads are over, less any that have been deleted. It throws if an upload fails,
 * so that no comment is sent without its file.
 * @param {string} cardId
 */
export async function filesToSend(cardId) {
  await Promise.all(uploadsTo(cardId).map((upload) => upload.forComment && upload.done));
  const ids = draftFileIds(cardId);
  if (!ids.length) return undefined;
  const { card } = await ask(CardAttachments, { id: cardId });
  return ids.filter((id) => card?.attachments.some((file) => file.id === id));
}

/** @param {Attachment} attachment */
export const saveAttachment = ({ id, name }) =>
  report(
    downloadAttachment(server, id).then((blob) => {
      const href = URL.createObjectURL(blob);
      Object.assign(document.createElement("a"), { href, download: name }).click();
      // Some browsers read the address only once the person has chosen a folder.
      setTimeout(() => URL.revokeObjectURL(href), 60_000);
    }),
  );

/** @param {Attachment} attachment */
export const deleteAttachment = ({ id, name }) =>
  openDialog({
    title: "Delete this file",
    action: "Delete file",
    danger: true,
    content: () => [
      h("p.clip", null, name),
      h("p.muted", null, "It is deleted for good, from the card and from any comment that it goes with."),
    ],
    submit: () => write(DeleteAttachment, { attachmentId: id }),
  });
