// Who is signed in, and what their key may do. The server decides; this lets a control say so before it is used.
import { Viewer } from "../contract/index.js";
import { ask } from "./api.js";
import { useData } from "./data.js";

/** @typedef {"write" | "approve" | "force" | "check" | "content"} Right */

export const useViewer = () => useData("viewer", [], () => ask(Viewer, {})).data?.viewer;

/**
 * Why the key lacks a right, as a sentence. Nothing if it has it, or while that is not known.
 * @param {Right} right
 */
export function whyNot(right) {
  const viewer = useViewer();
  if (!viewer) return undefined;
  const has = (/** @type {string} */ scope) => viewer.scopes.includes(scope) || viewer.scopes.includes("admin");
  const isPerson = viewer.id.startsWith("usr_");
  if (right === "content")
    return has("content:read") ? undefined : "This key lacks the content:read scope, so the text is hidden.";
  if (!has("agents:write")) return "This key is read-only. To change anything, sign in with a link.";
  if (right === "check")
    return has("checks:write") ? undefined : "This key lacks the checks:write scope. Sign in with a new link.";
  if (right === "write" || isPerson || (right === "force" && has("admin"))) return undefined;
  return `Only a person can ${right} a card, and this key is not a person’s. Sign in with a link.`;
}
