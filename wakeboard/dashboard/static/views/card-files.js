// A card's attachments: the list, those of a comment, and the ways in which a file gets there.
/** @import { FullCard } from "../actions/cards.js" */
/** @import { AttachmentInfoFragment as Attachment } from "../contract/index.js" */
/** @import { Props } from "../core/dom.js" */
import { attachFiles, deleteAttachment, draftFileIds, saveAttachment, uploadsTo } from "../actions/attachments.js";
import { downloadAttachment } from "../contract/index.js";
import { server } from "../core/api.js";
import { h } from "../core/dom.js";
import { fileSize, relativeTime } from "../core/format.js";
import { useKept } from "../core/live.js";
import { redraw } from "../core/render.js";
import { whyNot } from "../core/viewer.js";
import { button, iconButton, section, whenLoaded } from "../parts/components.js";
import { dialogIsOpen, openDialog } from "../parts/dialog.js";
import { icon } from "../parts/icons.js";

/** A thumbnail costs a download of the whole image, so only the newest have one. */
const MOST_THUMBNAILS = 12;

const isImage = (/** @type {Attachment} */ { mediaType }) => mediaType.startsWith("image/");

/**
 * An address for the image. The server's own would not do, since an `img` cannot send the key.
 * @param {string} id
 */
const useImage = (id) =>
  useKept(`image ${id}`, (signal) => {
    /** @type {{ data?: string, error?: Error }} */
    const image = {};
    signal.addEventListener("abort", () => image.data && URL.revokeObjectURL(image.data));
    downloadAttachment(server, id, signal)
      .then(
        (blob) => (image.data = URL.createObjectURL(blob)),
        (error) => (image.error = error),
      )
      .finally(redraw);
    return image;
  });

/** @param {Attachment} file */
const showImage = (file) =>
  openDialog({
    title: file.name,
    content: () => [
      whenLoaded(useImage(file.id), (src) => h("img.whole-image", { src, alt: file.name })),
      h(
        "div.tools",
        null,
        button("Download", () => saveAttachment(file), { icon: "down" }),
      ),
    ],
  });

const openFile = (/** @type {Attachment} */ file) => (isImage(file) ? showImage(file) : saveAttachment(file));

/** @type {(file: Attachment, hasThumbnail: boolean) => import("../core/dom.js").View} */
function fileRow(file, hasThumbnail) {
  const src = hasThumbnail && useImage(file.id).data;
  const about = `${fileSize(file.size)} · ${file.author.name} · ${relativeTime(file.createdAt)}`;
  return h(
    "li",
    { key: file.id },
    h(
      "button.open-file",
      {
        type: "button",
        title: `${isImage(file) ? "Show" : "Download"} ${file.name}`,
        onclick: () => openFile(file),
      },
      h("span.thumbnail", null, src ? h("img", { src, alt: "" }) : icon("file")),
      h("span.clip", null, file.name),
      h("span.clip.muted", null, about),
    ),
    iconButton("close", `Delete ${file.name}`, () => deleteAttachment(file), { needs: "write" }),
  );
}

/** @param {string} cardId */
function chooseFiles(cardId) {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple: true });
  input.onchange = () => attachFiles(cardId, [...(input.files ?? [])], false);
  input.click();
}

/** @type {(cardId: string, forComment: boolean) => import("../core/dom.js").Child} */
const uploadsView = (cardId, forComment) =>
  uploadsTo(cardId).map(
    (upload) =>
      upload.forComment === forComment && h("p.muted.clip", { "aria-busy": "true" }, `Uploading ${upload.name}…`),
  );

/** @param {FullCard} card */
export function filesView({ id, attachments }) {
  const thumbnails = whyNot("content") ? [] : attachments.filter(isImage).slice(-MOST_THUMBNAILS);
  const hint = "You can also paste a screenshot, or drop files on the card.";
  return section(
    "Files",
    button("Attach", () => chooseFiles(id), { class: "ghost", icon: "plus", needs: "write", title: hint }),
    attachments.length > 0 &&
      h(
        "ul.attachments",
        null,
        attachments.map((file) => fileRow(file, thumbnails.includes(file))),
      ),
    uploadsView(id, false),
  );
}

/**
 * The card's files that have these ids. One that has been deleted is left out.
 * @type {(card: FullCard, ids: string[]) => Attachment[]}
 */
export const filesAmong = (card, ids) => (ids.length ? card.attachments.filter(({ id }) => ids.includes(id)) : []);

/** @param {Attachment} file */
const fileChip = (file) => button(file.name, () => openFile(file), { icon: "file", class: "file-chip" });

/** @param {Attachment[]} files */
export const commentFilesView = (files) => files.length > 0 && h("div.chips", null, files.map(fileChip));

/** @param {FullCard} card */
export const draftFilesView = (card) => [
  filesAmong(card, draftFileIds(card.id)).map((file) =>
    h(
      "div.tools",
      { key: file.id },
      fileChip(file),
      iconButton("close", `Delete ${file.name}`, () => deleteAttachment(file)),
    ),
  ),
  uploadsView(card.id, true),
];

const isInComposer = (/** @type {Event} */ { target }) => target instanceof Element && !!target.closest(".composer");

/**
 * A browser calls every screenshot image.png, so they would overwrite each other when they are saved.
 * @param {File} file
 */
function withOwnName(file) {
  const moment = new Date().toISOString().slice(0, 19).replaceAll(":", "");
  return file.name === "image.png" ? new File([file], `screenshot-${moment}Z.png`) : file;
}

/** @type {(cardId: string, event: ClipboardEvent) => void} */
function onPaste(cardId, event) {
  const { files, types } = event.clipboardData ?? new DataTransfer();
  // Spreadsheets and word processors put a picture of the copied text beside the text.
  const isText = types.includes("text/plain") && types.includes("text/html");
  if (!files.length || isText || dialogIsOpen()) return;
  event.preventDefault();
  attachFiles(cardId, [...files].map(withOwnName), isInComposer(event));
}

/**
 * Takes pasted files for as long as the card is open, and returns its panel's handlers for dropped ones.
 * @param {string} cardId
 * @returns {Props}
 */
export function useFileInput(cardId) {
  // Outside a text field, browsers differ on which element gets a paste.
  useKept(`paste on ${cardId}`, (signal) =>
    document.addEventListener("paste", (event) => onPaste(cardId, event), { signal }),
  );
  return {
    ondragover: (event) => void (event.dataTransfer.types.includes("Files") && event.preventDefault()),
    ondrop(event) {
      if (!event.dataTransfer.files.length) return;
      event.preventDefault();
      attachFiles(cardId, [...event.dataTransfer.files], isInComposer(event));
    },
  };
}
