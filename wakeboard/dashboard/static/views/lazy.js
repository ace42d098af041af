// Each module is a request that the first cards would wait for, so all that they do not need is fetched after them.
import { useData } from "../core/data.js";
import { whenLoaded } from "../parts/components.js";
import { toast } from "../parts/toast.js";

/** @typedef {typeof import("./lazy-views.js")} Lazy */

/** @type {Lazy | undefined} */
export let arrived;

const load = () =>
  import("./lazy-views.js").then(
    (lazy) => (arrived = lazy),
    () => Promise.reject(new Error("Part of the dashboard did not arrive. Reload the page.")),
  );

export const useLazyViews = () => useData("lazy views", [], load);

/** @param {(lazy: Lazy) => import("../core/dom.js").Child} draw */
export const lazyView = (draw) => whenLoaded(useLazyViews(), draw);

/**
 * Acts at once, or as soon as the code is there, so that an early click or key is not lost.
 * @param {(lazy: Lazy) => unknown} act
 */
export function lazyAction(act) {
  if (arrived) act(arrived);
  else load().then(act, (error) => toast(error.message, "bad"));
}
