// The line under the controls. It always shows the result, wherever the reader is in the run.

import { button, make, quiet } from "./dom.js";

const IN_THE_ENDING = 48; // Characters for each value.

/**
 * Where a subgraph's run is inside its parents, or what a fork changed, or how the run ended.
 * @param {Context} context
 * @returns {Child[]}
 */
export function endingLine(context) {
  const { data, place } = context;
  const run = data.runs[place.run];
  const outcome = run.ending.text && outcomeOf(context, run);
  if (run.parent) return ["Inside ", ...parentLinks(context, run), make("b", "", `${run.title} `), outcome];
  if (data.fork && place.run === 0) return [outcome, ...forkChanges(context, data.fork)];
  if (data.fork) {
    const back = button("Show the fork", () => context.go({ run: 0 }));
    return [make("b", "", "This is the original. "), back, " ", ...lastValues(context, run), outcome];
  }
  // A run that is drawn in one picture already shows its last values.
  return [outcome, ...(run.windows.length === 1 ? [] : lastValues(context, run))];
}

/**
 * The error or the pause that ended a run, with a link to its step.
 * @param {Context} context
 * @param {Run} run
 */
function outcomeOf(context, { ending, steps }) {
  const step = steps.length - 1;
  const link = button(`step ${step} · ${steps[step].nodes}`, () => context.go({ step, tab: "step" }));
  return make("div", `sl-outcome sl-${ending.tone}`, link, ` ${ending.text}`);
}

/**
 * @param {Context} context
 * @param {Run} run
 * @returns {Child[]}
 */
function parentLinks(context, run) {
  if (!run.parent) return [];
  const [number, step] = run.parent;
  const parent = context.data.runs[number];
  const link = button(`${parent.title}, step ${step}`, () =>
    context.go({ run: number, step, tab: "step", field: null }),
  );
  return [...parentLinks(context, parent), link, " › "];
}

/**
 * @param {Context} context
 * @param {NonNullable<Data["fork"]>} fork
 */
function forkChanges(context, { original, changes, sentence }) {
  const lead = changes.length ? "The fork ends with " : "The fork ends with the same state as the original.";
  const chips = changes.map(({ field, was, now }) =>
    chip(context, field, now, ` (original: ${lastPart(context, was)})`),
  );
  const link = button("Show the original", () => context.go({ run: original }));
  return [make("b", "", lead), ...chips, make("div", "sl-quiet", `${sentence} `, link)];
}

/**
 * What the nodes wrote is the result. What only the input gave is on the screen already.
 * @param {Context} context
 * @param {Run} run
 */
function lastValues(context, run) {
  const written = new Set(run.steps.slice(1).flatMap((step) => (step.merges ?? []).map((merge) => merge.field)));
  const last = [...context.values.entries(run.steps[run.steps.length - 1].state)].filter(([name]) => written.has(name));
  if (!last.length) return [];
  const toEnd = button("At the end:", () => context.go({ step: run.steps.length - 1, tab: "step" }));
  return [toEnd, " ", ...last.map(([name, value]) => chip(context, name, value))];
}

/**
 * @param {Context} context
 * @param {string} name
 * @param {Ref} value
 * @param {string} [more]
 */
function chip(context, name, value, more) {
  return make("span", "sl-chip", `${name} `, make("code", "sl-strong", lastPart(context, value)), more && quiet(more));
}

/**
 * A value in a few words. Of a long list that is its last item, which is usually the newest.
 * @param {Context} context
 * @param {Ref} ref
 */
function lastPart({ values }, ref) {
  const items = values.items(ref);
  const node = ref == null ? null : values.nodes[ref];
  const isList = node?.kind === "collection" && node.brackets[0] === "[";
  if (!isList || items.length < 2 || values.written(ref, IN_THE_ENDING).length <= IN_THE_ENDING) {
    return values.brief(ref, IN_THE_ENDING);
  }
  return `[${items.length - 1} earlier, ${values.brief(items[items.length - 1], IN_THE_ENDING)}]`;
}
