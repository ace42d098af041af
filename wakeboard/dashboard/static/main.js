import { browserKey } from "./core/api.js";
import { awaitsData, dropUnusedData } from "./core/data.js";
import { dropOldDrafts } from "./core/drafts.js";
import { dropUnusedKept } from "./core/live.js";
import { mount, redraw } from "./core/render.js";
import { ignoreRepeatedPresses } from "./core/repeats.js";
import { route } from "./core/route.js";
import { applyTheme } from "./core/theme.js";
import { toastView } from "./parts/toast.js";
import { arrived } from "./views/lazy.js";
import { shellView } from "./views/shell.js";
import { onShortcut } from "./views/shortcuts.js";
import { redeemLink, signInView, signingIn } from "./views/sign-in.js";

function navigate() {
  const { view, id } = route();
  if (view === "sign-in" && id) redeemLink(id);
  redraw();
}

applyTheme();
dropOldDrafts();
ignoreRepeatedPresses();
addEventListener("hashchange", navigate);
if (browserKey) addEventListener("keydown", onShortcut);
navigate();
mount(() => {
  const views = [browserKey && !signingIn() ? shellView() : signInView(), arrived?.dialogView(), toastView()];
  dropUnusedData();
  dropUnusedKept();
  document.getElementById("app")?.setAttribute("data-loading", String(awaitsData()));
  return views;
});
