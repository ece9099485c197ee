// Questions about the values in the table that viewer/value_trees.py makes.

/** @typedef {{mark: "+" | "−" | "~" | "=", item: number, was?: number}} Change */

export class Values {
  /** @param {Value[]} nodes */
  constructor(nodes) {
    this.nodes = nodes;
    /** @type {Map<number, number[]>} */
    this.unpacked = new Map();
  }

  /** @param {Ref} ref */
  isCollection(ref) {
    return ref != null && this.nodes[ref].kind === "collection";
  }

  /**
   * The items of a collection. Anything else has none.
   * @param {Ref} ref
   * @returns {number[]}
   */
  items(ref) {
    if (ref == null) return [];
    // Each collection may rest on an earlier one. In a long run that chain is too deep for recursion.
    const waiting = [ref];
    while (waiting.length) {
      const next = waiting[waiting.length - 1];
      const node = this.nodes[next];
      const parts = node.kind === "collection" && !this.unpacked.has(next) ? node.parts : null;
      const missing = parts?.find((part) => typeof part !== "number" && !this.unpacked.has(part[0]));
      if (Array.isArray(missing)) {
        waiting.push(missing[0]);
        continue;
      }
      if (parts) {
        const pieces = parts.map((part) =>
          typeof part === "number" ? part : (this.unpacked.get(part[0]) ?? []).slice(part[1], part[2]),
        );
        this.unpacked.set(next, pieces.flat());
      }
      waiting.pop();
    }
    return this.unpacked.get(ref) ?? [];
  }

  /**
   * A dict's values by name.
   * @param {Ref} ref
   */
  entries(ref) {
    /** @type {Map<string, number>} */
    const found = new Map();
    for (const item of this.items(ref)) {
      const node = this.nodes[item];
      if (node.kind === "entry") found.set(node.name, node.value);
    }
    return found;
  }

  /**
   * The value on one line, much as Python writes it. It stops soon after `room` characters.
   * @param {Ref} ref
   * @param {number} room
   * @returns {string}
   */
  written(ref, room) {
    if (ref == null) return "no value";
    const node = this.nodes[ref];
    switch (node.kind) {
      case "line":
        return node.text.slice(0, room + 1);
      case "text":
        return quoted(node.text.slice(0, Math.max(room, 0) + 1));
      case "entry":
        return node.text + this.written(node.value, room);
      case "message":
        return room === Infinity ? `${node.role}: ${this.written(node.value, room)}` : `${node.role}: ${node.text}`;
      case "collection": {
        const items = this.items(ref);
        let text = node.brackets[0];
        for (let index = 0; index < items.length && text.length <= room; index++) {
          text += (index ? ", " : "") + this.written(items[index], room - text.length);
        }
        const isLoneInTuple = node.brackets[0] === "(" && items.length === 1;
        return text + (isLoneInTuple ? "," : "") + node.brackets[1];
      }
    }
  }

  /**
   * The value within `room` characters.
   * @param {Ref} ref
   * @param {number} room
   */
  brief(ref, room) {
    const text = this.written(ref, room);
    return text.length > room ? `${text.slice(0, room - 1)}…` : text;
  }

  /**
   * Whether `room` characters show all that there is to see. A message always has more, such as its id.
   * @param {Ref} ref
   * @param {number} room
   * @returns {boolean}
   */
  fits(ref, room) {
    if (ref == null) return true;
    const node = this.nodes[ref];
    if (node.kind === "message" || this.written(ref, room).length > room) return false;
    if (node.kind === "text") return !node.text.includes("\n");
    return (node.kind === "entry" ? [node.value] : this.items(ref)).every((item) => this.fits(item, room));
  }

  /**
   * What became of each item between two collections. Entries are paired by name, and messages by id.
   * @param {Ref} before
   * @param {Ref} after
   * @returns {Change[]}
   */
  changes(before, after) {
    const [old, now] = [this.items(before), this.items(after)];
    const unmatched = countsOf(old);
    /** @type {Change[]} */
    const changes = now.map((item) => ({ mark: take(unmatched, item) ? "=" : "+", item }));
    const gone = old.filter((item) => take(unmatched, item));
    const goneByName = new Map(gone.map((item) => [this.nameOf(item), item]));
    const replaced = new Set();
    for (const change of changes) {
      const name = change.mark === "+" ? this.nameOf(change.item) : null;
      const was = name === null ? undefined : goneByName.get(name);
      if (was === undefined) continue;
      Object.assign(change, { mark: "~", was });
      replaced.add(was);
    }
    /** @type {Change[]} */
    const removed = gone.filter((item) => !replaced.has(item)).map((item) => ({ mark: "−", item }));
    return [...removed, ...changes];
  }

  /** @param {number} item */
  nameOf(item) {
    const node = this.nodes[item];
    if (node.kind === "entry") return node.name;
    return node.kind === "message" ? node.id : null;
  }

  /**
   * Whether `part` is the value or is somewhere inside it. A value's parts are always numbered before it.
   * @param {Ref} ref
   * @param {Ref} part
   * @returns {boolean}
   */
  contains(ref, part) {
    if (ref == null || part == null || ref < part) return false;
    const node = this.nodes[ref];
    const inside = node.kind === "entry" || node.kind === "message" ? [node.value] : this.items(ref);
    return ref === part || inside.some((item) => this.contains(item, part));
  }

  /**
   * For each item that a field holds after a step, the write that put it there.
   * @param {Run} run
   * @param {string} field
   * @param {number} last
   */
  writers(run, field, last) {
    /** @type {number[]} */
    let held = [];
    /** @type {({step: number, writer: string} | undefined)[]} */
    let writers = [];
    /** @param {Ref} value @param {{step: number, writer: string}} [write] */
    const becomes = (value, write) => {
      const items = this.items(value);
      /** @type {Map<number, typeof writers>} */
      const earlier = new Map();
      let kept = 0;
      while (kept < held.length && held[kept] === items[kept]) kept++;
      for (let n = kept; n < held.length; n++) {
        if (!earlier.has(held[n])) earlier.set(held[n], []);
        earlier.get(held[n])?.push(writers[n]);
      }
      const others = items.slice(kept).map((item) => (earlier.get(item)?.length ? earlier.get(item)?.shift() : write));
      [held, writers] = [items, writers.slice(0, kept).concat(others)];
    };
    becomes(this.entries(run.steps[0].before).get(field));
    run.steps.slice(0, last + 1).forEach((step, index) => {
      for (const merge of step.merges ?? []) {
        if (merge.field === field && !merge.unsaved) becomes(merge.result, { step: index, writer: merge.writer });
      }
      // A fork's edit, or a mutation, changes the field without a merge.
      const writer = step.edits?.some((edit) => edit.field === field) ? (step.editor ?? "") : "no write";
      becomes(this.entries(step.state).get(field), { step: index, writer });
    });
    return writers;
  }
}

/** @param {string} text */
function quoted(text) {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  // An invisible character is written as its escape. One that sets direction would reverse the text after it.
  const escaped = text.replaceAll("\\", "\\\\").replace(/[\p{Cc}\p{Cf}\p{Cs}]/gu, escapeOf);
  return quote + escaped.replaceAll(quote, `\\${quote}`) + quote;
}

/**
 * A character as Python writes it inside a string.
 * @param {string} character
 */
function escapeOf(character) {
  const named = { "\n": "\\n", "\t": "\\t", "\r": "\\r" }[character];
  const code = (character.codePointAt(0) ?? 0).toString(16);
  if (named) return named;
  if (code.length <= 2) return `\\x${code.padStart(2, "0")}`;
  return code.length <= 4 ? `\\u${code.padStart(4, "0")}` : `\\U${code.padStart(8, "0")}`;
}

/** @param {number[]} items */
function countsOf(items) {
  /** @type {Map<number, number>} */
  const counts = new Map();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/**
 * Use up one of an item's count, if it has any left.
 * @param {Map<number, number>} counts
 * @param {number} item
 */
function take(counts, item) {
  const left = counts.get(item) ?? 0;
  counts.set(item, Math.max(left - 1, 0));
  return left > 0;
}
