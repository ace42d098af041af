// Views describe the page with `h`, and `patch` makes the document match. Strings only ever become text nodes or
// attribute values, so nothing that a user wrote can turn into markup.

/**
 * @typedef {{ tag: string, props: Props, children: Map<string, View>, node?: any }} View
 * @typedef {Record<string, any> & { [handler: `on${string}`]: ((event: any) => unknown) | undefined }} Props
 * @typedef {View | string | number | false | null | undefined | Children} Child
 * @typedef {Array<Child>} Children
 */

const SVG_TAGS = new Set(["svg", "g", "path", "circle", "rect", "line", "text", "title"]);
const TEXT = "#text";
const NO_CHILDREN = new Map();

/**
 * Describes an element. Beside attributes and `on…` handlers, `props` takes `key` (identity in a list), `style` (an
 * object) and `onmount` (called with the element once it is on the page).
 * @param {string} selector A tag and its classes, such as `a.button.primary`.
 * @param {Props | null} [props]
 * @param {Children} children
 * @returns {View}
 */
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  if (props?.class) classes.push(props.class);
  const view = { tag, props: { ...props, class: classes.join(" ") || null }, children: new Map() };
  addChildren(view.children, children, "");
  return view;
}

/**
 * A child without a key is known by its place, empty places included, so that one that comes and goes leaves its
 * siblings, and whatever is typed in them, alone.
 * @param {Map<string, View>} into
 * @param {Children} children
 * @param {string} path
 */
function addChildren(into, children, path) {
  children.forEach((child, index) => {
    if (Array.isArray(child)) return addChildren(into, child, `${path}${index}.`);
    if (child === null || child === undefined || child === false) return;
    const view =
      typeof child === "object" ? child : { tag: TEXT, props: { text: String(child) }, children: NO_CHILDREN };
    into.set(`${view.tag} ${path}${"key" in view.props ? `=${view.props.key}` : index}`, view);
  });
}

/** @type {WeakMap<Element, View>} */
const shown = new WeakMap();

/**
 * @param {Element} root
 * @param {Children} children
 */
export function patch(root, ...children) {
  const view = h("div", null, children);
  /** @type {View[]} */
  const mounted = [];
  patchChildren(root, shown.get(root)?.children ?? NO_CHILDREN, view.children, mounted);
  shown.set(root, view);
  for (const { props, node } of mounted) props.onmount?.(node);
}

/**
 * @param {Element} parent
 * @param {Map<string, View>} before
 * @param {Map<string, View>} after
 * @param {View[]} mounted
 */
function patchChildren(parent, before, after, mounted) {
  for (const [key, old] of before) if (!after.has(key)) old.node.remove();
  let place = parent.firstChild;
  for (const [key, view] of after) {
    const old = before.get(key);
    if (old !== view) patchNode(old, view, mounted);
    if (view.node === place) place = view.node.nextSibling;
    else parent.insertBefore(view.node, place);
  }
}

/**
 * @param {View | undefined} old
 * @param {View} view
 * @param {View[]} mounted
 */
function patchNode(old, view, mounted) {
  const { tag, props } = view;
  if (tag === TEXT) {
    view.node = old?.node ?? document.createTextNode("");
    if (old?.props.text !== props.text) view.node.data = props.text;
    return;
  }
  view.node =
    old?.node ??
    (SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag));
  if (!old && props.onmount) mounted.push(view);
  // Children first: a select takes its value only once it has its options.
  patchChildren(view.node, old?.children ?? NO_CHILDREN, view.children, mounted);
  for (const name in old?.props) if (!(name in props)) setProp(view.node, name, null);
  for (const name in props) {
    if (props[name] !== old?.props[name] || (tag === "select" && name === "value"))
      setProp(view.node, name, props[name]);
  }
}

/**
 * @param {any} element
 * @param {string} name
 * @param {any} value
 */
function setProp(element, name, value) {
  if (name === "key" || name === "onmount") return;
  if (name.startsWith("on")) element[name] = value;
  else if (name === "value") {
    if (element.value !== String(value ?? "") || element.tagName === "OPTION") element.value = value ?? "";
  } else if (name === "style") {
    for (const property of [...element.style]) if (!(property in (value ?? {}))) element.style.removeProperty(property);
    for (const property in value) element.style.setProperty(property, value[property]);
  } else if (value === null || value === undefined || value === false) element.removeAttribute(name);
  else element.setAttribute(name, value === true ? "" : value);
}
