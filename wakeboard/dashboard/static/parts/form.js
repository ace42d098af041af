// Every form that writes. It keeps a draft, sends once, says what went wrong, and erases nobody else's edit.
/** @import { Child, Props } from "../core/dom.js" */
/** @import { Draft } from "../core/drafts.js" */
import { ApiError } from "../contract/index.js";
import { h } from "../core/dom.js";
import { dropDraft, newKey, readDraft, saveDraft } from "../core/drafts.js";
import { redraw } from "../core/render.js";
import { explain } from "../core/wording.js";
import { button, prose } from "./components.js";
import { toast } from "./toast.js";

/** @typedef {Record<string, string>} Values */

/**
 * @typedef {object} Sending
 * @property {string} key The same for every try, until one succeeds. Give it to `write` if the form adds something.
 * @property {(present: Values) => Values} changesTo For a form that edits. Given the fields as the server has them now,
 *   it returns those that this person changed. It throws if someone else has changed one of those meanwhile.
 */

/**
 * @typedef {object} Form
 * @property {string} id Tells it from any other form, such as `comment crd_…`.
 * @property {boolean} [keepsDraft] True by default.
 * @property {Child} fields
 * @property {Child} buttons A submit button's `name` and `value` are among the values.
 * @property {(values: Values, sending: Sending) => Promise<unknown>} submit What it throws is shown in the form.
 * @property {() => void} [onsent] By default the form is emptied.
 * @property {() => void} [reopen] Is offered with the error, if the form is no longer on the page by then.
 */

/**
 * @typedef {Omit<Draft, "savedAt"> & { element: HTMLFormElement, initial: Values }} Typed
 * @typedef {Typed & { restored?: boolean, busy?: boolean, problem?: unknown }} State
 * @type {Map<string, State>}
 */
const states = new Map();

/** Someone else has changed fields that this form would overwrite. */
class EditConflict extends Error {
  /** @param {Values} theirs */
  constructor(theirs) {
    super("Someone else changed this while you were editing. Your text is kept. Save again to replace theirs:");
    this.theirs = theirs;
  }
}

/** @type {(element: HTMLFormElement, submitter?: HTMLElement | null) => Values} */
const valuesOf = (element, submitter) => /** @type {Values} */ (Object.fromEntries(new FormData(element, submitter)));

/** @type {(element: HTMLFormElement, name: string) => HTMLInputElement | null} */
const fieldOf = (element, name) => /** @type {HTMLInputElement | null} */ (element.elements.namedItem(name));

/** @type {(element: HTMLFormElement, values: Values) => void} */
function fill(element, values) {
  for (const [name, value] of Object.entries(values)) {
    const field = fieldOf(element, name);
    if (field) field.value = value;
  }
}

/**
 * @param {Form} form
 * @param {HTMLFormElement} element
 */
function begin({ id, keepsDraft = true }, element) {
  const initial = valuesOf(element);
  const draft = keepsDraft ? readDraft(id) : null;
  const { edits, key } = draft ?? { edits: {}, key: newKey() };
  fill(element, Object.fromEntries(Object.entries(edits).map(([name, { to }]) => [name, to])));
  // A form that is opened again while it is being sent shares that attempt's outcome.
  const sending = states.get(id)?.busy ? states.get(id) : undefined;
  for (const [other, state] of states) if (!state.element.isConnected && !state.busy) states.delete(other);
  states.set(id, Object.assign(sending ?? {}, { element, initial, edits, key, restored: draft !== null }));
  if (draft || sending) redraw();
}

/** @type {(form: Form, state: State) => void} */
function noteEdits({ id, keepsDraft = true }, state) {
  for (const [name, to] of Object.entries(valuesOf(state.element))) {
    const from = state.edits[name]?.from ?? state.initial[name] ?? "";
    if (to === from && to === (state.initial[name] ?? "")) delete state.edits[name];
    else state.edits[name] = { from, to };
  }
  if (keepsDraft) saveDraft(id, state);
}

/** @type {(form: Form, state: State) => void} */
function empty({ id }, state) {
  dropDraft(id);
  fill(state.element, state.initial);
  Object.assign(state, { edits: {}, key: newKey(), restored: false, problem: undefined });
  redraw();
}

/** @type {(state: State, present: Values) => Values} */
function changesTo({ edits }, present) {
  const changed = Object.keys(edits).filter((name) => name in present && edits[name].to !== present[name]);
  const contested = changed.filter((name) => edits[name].from !== present[name]);
  // Once the person has seen the other version, it is the one that they are editing.
  for (const name of contested) edits[name].from = present[name];
  if (contested.length) throw new EditConflict(Object.fromEntries(contested.map((name) => [name, present[name]])));
  return Object.fromEntries(changed.map((name) => [name, edits[name].to]));
}

/** @type {(form: Form, state: State, submitter: HTMLElement | null) => Promise<void>} */
async function send(form, state, submitter) {
  if (state.busy) return;
  Object.assign(state, { busy: true, problem: undefined });
  redraw();
  try {
    const sending = { key: state.key, changesTo: (/** @type {Values} */ present) => changesTo(state, present) };
    await form.submit(valuesOf(state.element, submitter), sending);
    form.onsent?.();
    empty(form, state);
  } catch (error) {
    state.problem = error;
    if (error instanceof ApiError && error.code === "IDEMPOTENCY_CONFLICT") {
      state.key = newKey();
      state.problem = new Error(
        "Your first version did arrive, without these changes. Send again to add this one too.",
      );
    }
    noteEdits(form, state);
    if (!state.element.checkVisibility())
      toast(`Not saved. ${explain(state.problem)}`, "bad", form.reopen && { text: "Open the form", act: form.reopen });
  } finally {
    state.busy = false;
    redraw();
  }
}

/** @param {State} state */
const problemView = ({ problem, element }) =>
  h(
    "div.notice",
    { role: "alert", "data-tone": "bad", onmount: (notice) => notice.scrollIntoView({ block: "nearest" }) },
    explain(problem),
    problem instanceof EditConflict &&
      Object.entries(problem.theirs).map(([name, text]) =>
        h(
          "div.theirs",
          null,
          h("strong", null, fieldOf(element, name)?.labels?.[0]?.textContent ?? name),
          prose(text || "(empty)"),
        ),
      ),
  );

/**
 * @param {Form} form
 * @param {Props} [props]
 */
export function formView(form, props) {
  const state = () => /** @type {State} */ (states.get(form.id));
  const shown = states.get(form.id)?.element.isConnected ? state() : undefined;
  return h(
    "form",
    {
      ...props,
      key: form.id,
      "aria-busy": shown?.busy && "true",
      onmount: (element) => begin(form, element),
      // What is typed while the form is on its way would be emptied with it.
      onbeforeinput: (event) => void (state().busy && event.preventDefault()),
      oninput: () => noteEdits(form, state()),
      onkeydown(event) {
        if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.repeat) return;
        event.preventDefault();
        event.currentTarget.querySelector("button:not([type=button])")?.click();
      },
      onsubmit(event) {
        event.preventDefault();
        send(form, state(), event.submitter);
      },
    },
    form.fields,
    shown?.restored &&
      h(
        "p.restored.muted",
        null,
        "This is your unsent draft.",
        button("Discard draft", () => empty(form, state()), { class: "ghost" }),
      ),
    shown?.problem !== undefined && problemView(shown),
    form.buttons,
  );
}
