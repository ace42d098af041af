// The server's HTML for a brief, note or comment. It is parsed where nothing can run or load, and only the elements
// and attributes named here are copied into the page, so the page does not depend on the server having been careful.
/** @import { Child } from "../core/dom.js" */
import { h, patch } from "../core/dom.js";
import { linkWith } from "../core/route.js";

const TAGS = new Set("blockquote br code em hr li ol p pre s span strong table tbody td th thead tr ul".split(" "));

/** The only policy that the page's Content-Security-Policy admits. It never leaves this module. */
const policy = /** @type {any} */ (window).trustedTypes?.createPolicy("markdown", { createHTML: String });

/** @param {Element} link */
function linkProps(link) {
  const href = link.getAttribute("href") ?? "";
  if (/^(https?:\/\/|mailto:)/i.test(href)) return { href, title: href, target: "_blank", rel: "noopener noreferrer" };
  if (!href.startsWith("#/board?")) return {};
  return {
    href,
    /** Opens the card beside the present view. @param {MouseEvent} event */
    onclick(event) {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      location.hash = linkWith(Object.fromEntries(new URLSearchParams(href.split("?")[1])));
    },
  };
}

/**
 * @param {Node} node
 * @param {(text: string) => string} reword
 * @returns {Child}
 */
function copy(node, reword) {
  if (!(node instanceof Element)) return reword(node.textContent ?? "");
  const tag = node.localName;
  const children = [...node.childNodes].map((child) => copy(child, reword));
  if (tag === "a") return h("a", linkProps(node), children);
  // The page's own headings are levels 1 and 2.
  if (/^h[1-6]$/.test(tag)) return h(`h${Math.min(6, Number(tag[1]) + 2)}`, null, children);
  if (!TAGS.has(tag)) return children;
  const props = {
    align: node.getAttribute("align"),
    start: node.getAttribute("start"),
    "data-token": tag === "span" && node.className,
    // So that the keyboard can scroll them sideways.
    tabindex: (tag === "pre" || tag === "table") && 0,
  };
  return h(tag, props, children);
}

/**
 * Is parsed once, when it comes onto the page or its text changes.
 * @param {string} html A `bodyHtml` or `noteHtml`.
 * @param {(text: string) => string} [reword] For the server's own sentences.
 */
export const markdown = (html, reword = String) =>
  h("div.markdown", {
    key: html,
    onmount(element) {
      const { body } = new DOMParser().parseFromString(policy?.createHTML(html) ?? html, "text/html");
      patch(element, copy(body, reword));
    },
  });
