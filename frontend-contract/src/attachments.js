// Attachments' bytes, which travel beside GraphQL. `url` is the GraphQL endpoint, as for `createClient`.
/** @import { AttachmentInfoFragment } from "./operations.js" */
import { ApiError } from "./request.js";

/** @typedef {{ url: string, token: string, headers?: Record<string, string> }} Server */

/**
 * A refusal is thrown too, as an ApiError with its code.
 * @param {Server} server
 * @param {string} path
 * @param {RequestInit} init
 */
async function send({ url, token, headers }, path, init) {
  const all = { ...headers, Authorization: `Bearer ${token}` };
  const response = await fetch(url.replace(/graphql\/?$/, "") + path, { ...init, headers: all }).catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const {
    refusal,
    error,
    message = `The server answered with HTTP ${response.status}.`,
  } = await response.json().catch(() => ({}));
  throw new ApiError([{ message, extensions: { code: refusal ?? error } }]);
}

/**
 * @param {Server} server
 * @param {{ cardId: string, name: string, file: Blob }} upload
 * @returns {Promise<AttachmentInfoFragment>}
 */
export async function uploadAttachment(server, { cardId, name, file }) {
  const query = new URLSearchParams({ card: cardId, name });
  return (await send(server, `attachments?${query}`, { method: "POST", body: file })).json();
}

/**
 * The blob has the type that the server gave it. An object URL has your page's origin, so never give it another.
 * @param {Server} server
 * @param {string} id
 * @param {AbortSignal} [signal]
 */
export async function downloadAttachment(server, id, signal) {
  return (await send(server, `attachments/${encodeURIComponent(id)}`, { signal })).blob();
}
