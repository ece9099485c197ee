// Find a field, a node or some text, in the run and in all its subgraphs.

import { button, counted, line, make, quiet, rows } from "./dom.js";

/** @typedef {{label: string, place: Partial<Place>, text: string}} Hit */

const BEFORE_A_MATCH = 30; // Characters.
const AFTER_A_MATCH = 70;

/**
 * @param {Context} context
 * @param {string} query
 */
export function searchPanel(context, query) {
  const wanted = query.toLowerCase();
  const hits = [...hitsFor(context, wanted)];
  /** @param {Hit} hit */
  const row = (hit) => {
    const at = hit.text.toLowerCase().indexOf(wanted);
    const opening = (at > BEFORE_A_MATCH ? "…" : "") + hit.text.slice(Math.max(at - BEFORE_A_MATCH, 0), at);
    const match = make("mark", "", hit.text.slice(at, at + wanted.length));
    const closing = hit.text.slice(at + wanted.length, at + wanted.length + AFTER_A_MATCH);
    const made = line(
      button(hit.label, () => context.go(hit.place)),
      make("div", "sl-said", opening, match, closing),
    );
    made.classList.add("sl-widest");
    return made;
  };
  const total = make(
    "div",
    "",
    quiet(hits.length ? counted(hits.length, "result") : "Nothing in this run has that text."),
  );
  total.role = "status";
  return [total, rows(hits, row)];
}

/**
 * Fields come first, then text where it was written or first sent, and then the steps of a node.
 * @param {Context} context
 * @param {string} wanted
 * @returns {Generator<Hit>}
 */
function* hitsFor({ data, values }, wanted) {
  /** @param {string | undefined} text */
  const matches = (text) => text !== undefined && text.toLowerCase().includes(wanted);
  // A fork's original repeats most of the fork, so it is left out.
  const runs = data.runs.slice(0, data.fork?.original ?? data.runs.length);
  const found = firstMatches(values.nodes, matches);
  const fieldsSeen = new Set();
  for (const [run, { fields, title }] of runs.entries()) {
    for (const { name } of fields.filter((field) => matches(field.name) && !fieldsSeen.has(field.name))) {
      fieldsSeen.add(name);
      yield { label: run ? `field of ${title}` : "field", place: { run, field: name, tab: "history" }, text: name };
    }
  }
  /** @type {Hit[]} */
  const nodeHits = [];
  const sentBefore = new Set();
  for (const [run, { steps, title }] of runs.entries()) {
    for (const [step, { merges = [], tasks }] of steps.entries()) {
      /** @param {string} what @param {string} text @param {Partial<Place>} [more] @returns {Hit} */
      const hit = (what, text, more) => ({
        label: `${run ? `${title} › ` : ""}step ${step} · ${what}`,
        place: { run, step, tab: "step", field: null, ...more },
        text,
      });
      /** @param {string} what @param {Ref} ref @param {string | null} [field] */
      const inValue = (what, ref, field = null) => {
        const reveal = ref == null ? -1 : found[ref];
        const node = values.nodes[reveal];
        if (!node || node.kind === "collection") return [];
        sentBefore.add(reveal);
        return [hit(what, node.text, { field, reveal })];
      };
      for (const merge of merges)
        if (merge.left !== merge.result) yield* inValue(merge.field, merge.right, merge.field);
      for (const task of tasks) {
        if (matches(task.node)) nodeHits.push(hit("node", task.node));
        if (task.error && matches(task.error)) yield hit("error", task.error);
        yield* inValue("dropped", task.dropped);
        yield* inValue("was sent", task.payload);
        for (const { question } of task.questions ?? []) yield* inValue("question", question);
        for (const { answer } of task.questions ?? []) yield* inValue("answer", answer);
        for (const { after } of task.mutations ?? []) yield* inValue("in place", after);
        for (const ref of (task.calls ?? []).flatMap((call) => [...values.items(call.messages), call.reply])) {
          if (ref != null && !sentBefore.has(found[ref])) yield* inValue("model call", ref);
        }
      }
    }
  }
  yield* nodeHits;
}

/**
 * For each value, a text inside it that matches, or -1. What a collection shares with an earlier one is not new in it,
 * and does not count.
 * @param {Value[]} nodes
 * @param {(text: string) => boolean} matches
 */
function firstMatches(nodes, matches) {
  const found = new Int32Array(nodes.length).fill(-1);
  nodes.forEach((node, number) => {
    if (node.kind === "collection") {
      const part = node.parts.findLast((each) => typeof each === "number" && found[each] >= 0);
      if (typeof part === "number") found[number] = found[part];
    } else if (node.kind === "entry" || node.kind === "message") {
      found[number] = found[node.value];
    } else if (matches(node.text)) {
      found[number] = number;
    }
  });
  return found;
}
