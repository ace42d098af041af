import { ApiError, RedeemSignInCode, RevokeKey, Viewer, isRefusal, request } from "../contract/index.js";
import { ask, browserKey, clientFor, switchKey } from "../core/api.js";
import { h } from "../core/dom.js";
import { dropAllDrafts } from "../core/drafts.js";
import { redraw } from "../core/render.js";
import { explain } from "../core/wording.js";
import { textField } from "../parts/fields.js";
import { LOGO } from "../parts/icons.js";
import { toast } from "../parts/toast.js";

const WANTED = "wakeboard.wanted";
const WANTED_FOR_MS = 3_600_000;

let redeeming = false;
let problem = "";

export const signingIn = () => redeeming;

/** @param {unknown} error */
const isBadToken = (error) => error instanceof ApiError && error.code === "UNAUTHENTICATED";

/** A key that a link issued is of no use once this browser forgets it. A pasted one may be in use elsewhere. */
async function revokeBrowserKey() {
  if (!browserKey?.keyId) return;
  await ask(RevokeKey, { input: { keyId: browserKey.keyId } }).catch((error) => {
    if (!isBadToken(error)) throw error;
  });
}

/** A sign-in link has an address of its own, and may open in another tab. It leads on to the one that was wanted. */
const rememberAddress = () => localStorage.setItem(WANTED, JSON.stringify({ hash: location.hash, at: Date.now() }));

function takeWantedAddress() {
  const { hash, at } = JSON.parse(localStorage.getItem(WANTED) ?? "{}");
  localStorage.removeItem(WANTED);
  return (at > Date.now() - WANTED_FOR_MS && hash) || "#/board";
}

/** @param {string} code */
export async function redeemLink(code) {
  history.replaceState(null, "", takeWantedAddress());
  redeeming = true;
  try {
    const { redeemSignInCode: result } = await request(clientFor(code), RedeemSignInCode, {
      input: { name: "dashboard" },
    });
    if (isRefusal(result)) throw new Error(result.message);
    await revokeBrowserKey().finally(() => switchKey({ token: result.token, keyId: result.keyId }));
  } catch (error) {
    problem = isBadToken(error) ? "That link has been used, or has expired." : explain(error);
    redeeming = false;
    const signedIn = browserKey && (await ask(Viewer, {}).catch(() => null));
    if (signedIn) {
      toast(`${problem} You are still signed in as ${signedIn.viewer.name}.`, "bad");
      problem = "";
    }
    redraw();
  }
}

export const signOut = () =>
  revokeBrowserKey().then(
    () => (dropAllDrafts(), switchKey(null)),
    (error) => toast(`You are still signed in. ${error.message}`, "bad"),
  );

/** @param {SubmitEvent} event */
async function usePastedKey(event) {
  event.preventDefault();
  const pasted = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("key"));
  const token = pasted
    .replace(/[\p{Quotation_Mark}`]/gu, "")
    .replace(/^\s*Bearer\s/i, "")
    .trim();
  try {
    // A browser refuses to put anything else into a header, which would look as if the server were away.
    if (!/^[!-~]+$/.test(token)) throw new Error("That is not a key: it has a space or a character that no key has.");
    await request(clientFor(token), Viewer, {});
    localStorage.removeItem(WANTED);
    switchKey({ token });
  } catch (error) {
    problem = explain(error);
    redraw();
  }
}

/** @param {string} [reason] Why the user is here, if there is nothing more recent to say. */
export function signInView(reason) {
  const logo = h("img", { src: LOGO, alt: "" });
  if (redeeming) return h("main.sign-in", null, logo, h("h1", null, "Signing in…"));
  return h(
    "main.sign-in",
    { key: location.hash, onmount: rememberAddress },
    logo,
    h("h1", null, "Sign in to Wakeboard"),
    (problem || reason) && h("p.notice", { role: "alert", "data-tone": "bad" }, problem || reason),
    h("p.muted", null, "Run this beside the server, and open the link that it prints."),
    h("pre.code", null, "wakeboard dashboard"),
    h(
      "form",
      { onsubmit: usePastedKey },
      textField("Or paste a key", "key", { type: "password", required: true, placeholder: "wbk_…" }),
      h("button.button.primary", null, "Sign in"),
    ),
  );
}
