// Values as trees that open, and the changes between two values.

import { button, copyButton, counted, fold, make, quiet, rows } from "./dom.js";

/** @typedef {(index: number) => Child} Credit Says who wrote the item at an index. */

const ONE_LINE = 90; // Characters. A longer value is shown folded.
const FEW_UNCHANGED = 2; // Up to this many items are shown beside a change. More are folded away.
const AROUND_A_CHANGE = 60; // Characters of unchanged text that are shown on each side of a changed part.

/**
 * A value: on one line if it fits, and otherwise folded.
 * @param {Context} context
 * @param {Ref} ref
 * @param {{lead?: Child, tail?: Child, isOpen?: boolean, credits?: () => Credit}} [options]
 * @returns {HTMLElement}
 */
export function tree(context, ref, { lead, tail, isOpen = false, credits } = {}) {
  const { values, place } = context;
  const node = ref == null ? null : values.nodes[ref];
  if (node?.kind === "entry") {
    return tree(context, node.value, { lead: make("span", "", lead, keyOf(node)), tail, isOpen });
  }
  const isWanted = values.contains(ref, place.reveal);
  if (ref == null || !node || (values.fits(ref, ONE_LINE) && !(credits && values.items(ref).length > 1))) {
    return make(
      "div",
      isWanted ? "sl-leaf sl-found" : "sl-leaf",
      lead,
      make("code", "", values.brief(ref, ONE_LINE)),
      tail,
    );
  }
  const summary =
    node.kind === "message"
      ? [make("span", "sl-role", node.role), make("span", "sl-said", node.text)]
      : [make("code", "sl-said", values.brief(ref, ONE_LINE))];
  const contents = () => [copyButton(() => wholeText(context, ref)), ...inside(context, ref, credits)];
  return fold([lead, ...summary, sizeOf(context, ref), tail], contents, isOpen || isWanted);
}

/**
 * What changed between two values, with the unchanged parts folded away below.
 * @param {Context} context
 * @param {Ref} before
 * @param {Ref} after
 * @returns {HTMLElement}
 */
export function difference(context, before, after) {
  const { values } = context;
  const [old, now] = [before, after].map((ref) => (ref == null ? null : values.nodes[ref]));
  if (old?.kind === "message" && now?.kind === "message") return difference(context, old.value, now.value);
  if (old?.kind === "text" && now?.kind === "text" && !values.fits(after, ONE_LINE)) {
    return make("div", "", changedText(old.text, now.text), tree(context, after, { lead: quiet("now ") }));
  }
  if (!values.isCollection(after) || !(before == null || values.isCollection(before))) {
    const was = before != null && tree(context, before, { lead: quiet("was ") });
    return make("div", "", tree(context, after, { lead: before != null && quiet("now ") }), was);
  }
  const changes = values.changes(before, after);
  const real = changes.filter((change) => change.mark !== "=");
  const kept = changes.filter((change) => change.mark === "=");
  /** @param {import("./values.js").Change} change */
  const row = (change) => changeRow(context, change);
  if (!real.length) return tree(context, after, { lead: quiet("the same items, in another order or container: ") });
  if (kept.length <= FEW_UNCHANGED) return rows(changes, row);
  const wanted = real.findIndex((change) => values.contains(change.item, context.place.reveal));
  return make(
    "div",
    "",
    rows(real, row, wanted),
    fold([quiet(`${kept.length} unchanged`)], () => [rows(kept, row)]),
  );
}

/**
 * Links from each item of a field to the step that wrote it.
 * @param {Context} context
 * @param {string} field
 * @returns {Credit}
 */
export function creditsFor(context, field) {
  const { data, place, values } = context;
  const writers = values.writers(data.runs[place.run], field, place.step);
  return (index) => {
    const write = writers[index];
    if (!write) return make("span", "sl-quiet sl-credit", "from before this run");
    const go = () => context.go({ step: write.step, field, tab: "step" });
    return button(`step ${write.step} · ${write.writer}`, go, { classes: "sl-link sl-credit" });
  };
}

/**
 * @param {Context} context
 * @param {import("./values.js").Change} change
 */
function changeRow(context, { mark, item, was }) {
  const { values } = context;
  const [tone, word] = {
    "+": ["added", "added"],
    "−": ["removed", "removed"],
    "~": ["edited", "changed"],
    "=": ["kept", "unchanged"],
  }[mark];
  const lead = make("span", "sl-mark", mark === "=" ? "" : mark);
  lead.title = word;
  if (was === undefined) return make("div", `sl-${tone}`, tree(context, item, { lead }));
  const [old, now] = [values.nodes[was], values.nodes[item]];
  if (old.kind !== "entry" || now.kind !== "entry") {
    return make(
      "div",
      "sl-edited",
      tree(context, item, { lead }),
      make("div", "sl-inside", difference(context, was, item)),
    );
  }
  if (values.fits(old.value, ONE_LINE / 2) && values.fits(now.value, ONE_LINE / 2)) {
    return make(
      "div",
      "sl-edited",
      tree(context, item, { lead, tail: quiet(` was ${values.brief(old.value, ONE_LINE)}`) }),
    );
  }
  const heading = make("div", "sl-leaf", lead, keyOf(now));
  return make("div", "sl-edited", heading, make("div", "sl-inside", difference(context, old.value, now.value)));
}

/**
 * The part of a long text that differs, with a little of what stands around it.
 * @param {string} old
 * @param {string} now
 */
function changedText(old, now) {
  const shortest = Math.min(old.length, now.length);
  let start = 0;
  while (start < shortest && old[start] === now[start]) start++;
  let end = 0;
  while (end < shortest - start && old[old.length - 1 - end] === now[now.length - 1 - end]) end++;
  const opening = (start > AROUND_A_CHANGE ? "…" : "") + now.slice(Math.max(start - AROUND_A_CHANGE, 0), start);
  const closing = now.slice(now.length - end).slice(0, AROUND_A_CHANGE) + (end > AROUND_A_CHANGE ? "…" : "");
  const [removed, added] = [old, now].map((text) => text.slice(start, text.length - end));
  return make("div", "sl-text sl-short", opening, make("del", "", removed), make("ins", "", added), closing);
}

/**
 * @param {Context} context
 * @param {number} ref
 * @param {(() => Credit) | undefined} credits
 * @returns {Child[]}
 */
function inside(context, ref, credits) {
  const { values, place } = context;
  const node = values.nodes[ref];
  if (node.kind === "text" || node.kind === "line") {
    return [make("div", ref === place.reveal ? "sl-text sl-found" : "sl-text", node.text)];
  }
  if (node.kind === "message") {
    const content = values.entries(node.value).get("content");
    const isText = content !== undefined && values.nodes[content].kind === "text";
    const others = values.items(node.value).filter((item) => !isText || values.nameOf(item) !== "content");
    const details = others.map((item) => tree(context, item, { isOpen: values.nameOf(item)?.endsWith("tool_calls") }));
    return [...(isText ? inside(context, content, undefined) : []), ...details];
  }
  const [items, credit] = [values.items(ref), credits?.()];
  const wanted = items.findIndex((item) => values.contains(item, place.reveal));
  return [rows(items, (item, index) => tree(context, item, { tail: credit?.(index) }), wanted)];
}

/** @param {{name: string}} entry */
function keyOf(entry) {
  return make("code", "sl-key", `${entry.name}: `);
}

/** @param {Context} context @param {number} ref */
function sizeOf({ values }, ref) {
  let node = values.nodes[ref];
  if (node.kind === "collection") {
    const items = values.items(ref);
    const hasKeys = items.length > 0 && values.nodes[items[0]].kind === "entry";
    return make("span", "sl-size", counted(items.length, hasKeys ? "key" : "item"));
  }
  if (node.kind === "message") node = values.nodes[values.entries(node.value).get("content") ?? ref];
  return (
    node.kind === "text" &&
    node.text.length > ONE_LINE &&
    make("span", "sl-size", counted(node.text.length, "character"))
  );
}

/**
 * What Copy gives: text as it is, a message's text, and anything else as Python writes it.
 * @param {Context} context
 * @param {number} ref
 */
function wholeText({ values }, ref) {
  let node = values.nodes[ref];
  if (node.kind === "message") node = values.nodes[values.entries(node.value).get("content") ?? ref];
  return node.kind === "text" ? node.text : values.written(ref, Infinity);
}
