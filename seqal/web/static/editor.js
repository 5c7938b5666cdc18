// One card being edited: its tags, the words selected, and the changes that can be undone.

import { byId, element } from "./dom.js";
import { directionOf, draw, line, verdictOf } from "./sentence.js";
import { firstTags, isPlain, labelled, overwritten, spansOf, UNKNOWN, unmarked } from "./tags.js";

const PROMPTS = {
  audit: "A random sentence, to measure the model by. Label all of it.",
  holdout: "A held-out sentence. Label all of it.",
  "second-look": "A label was added since this was answered. Look again.",
  "yes-no": "Answer for the words in brackets. They may be only part of an entity.",
  review: "The model disputes the earlier answer.",
};

export class Editor {
  constructor(card) {
    this.card = card;
    this.tags = firstTags(card);
    this.changes = [];
    this.selection = spansOf(this.tags)[0] ?? { start: card.start, end: card.start + 1 };
  }

  get entity() {
    const { start, end } = this.selection;
    return spansOf(this.tags).find((span) => !isPlain() && span.start === start && span.end === end);
  }

  show(prompt) {
    const { card } = this;
    const isWhole = card.end - card.start === card.tokens.length;
    const verb = card.suggested.some((tag) => tag !== UNKNOWN) ? "Check" : "Label";
    byId("prompt").textContent =
      card.node ? PROMPTS["yes-no"] : prompt ?? PROMPTS[card.kind] ?? `${verb} ${isWhole ? "the sentence" : "the words in brackets"}.`;
    byId("asking").textContent = card.node && `Is this ${card.node === "entity" ? "in any entity" : `in: ${card.node}`}?`;
    byId("label").classList.toggle("yes-no", Boolean(card.node));
    for (const side of ["before", "after"]) {
      const texts = card[side].length ? card[side] : [`Nothing comes ${side} it.`];
      byId(side).replaceChildren(...texts.map((text) => element("p", { dir: directionOf(text) }, text)));
    }
    const others = Object.entries({ ...(card.earlier && { Earlier: card.earlier }), ...card.answers });
    byId("others").replaceChildren(
      ...others.map(([name, tags]) => {
        const onclick = (event) => {
          event.currentTarget.blur();
          this.change(firstTags({ ...card, tags }));
        };
        const says = tags.every((tag) => tag === UNKNOWN) ? `${name}: ${verdictOf(card.verdicts[name])}` : name;
        return element("button", { className: "row", onclick, title: "Take this answer" }, element("small", {}, says), line(card, tags));
      }),
    );
    byId("card").dataset.question = card.id;
    this.redraw();
  }

  redraw() {
    draw(byId("sentence"), this.card, this.tags);
    this.select(this.selection);
  }

  select({ start, end }) {
    this.selection = { start, end };
    if (this.card.node) return;
    const words = byId("sentence").querySelectorAll(".word");
    const range = new Range();
    range.setStartBefore(words[start]);
    range.setEndAfter(words[end - 1]);
    const mark = this.entity && words[start].parentElement;
    for (const part of byId("sentence").querySelectorAll(".word, .gap, mark")) {
      part.classList.toggle("selected", mark ? part === mark : !part.matches("mark") && range.intersectsNode(part));
    }
    words[end - 1].scrollIntoView({ block: "nearest" });
    byId("spoken").textContent = `${this.card.tokens.slice(start, end).join(" ")}: ${this.tags[start]}`;
  }

  selectAt(word) {
    if (word < 0 || word >= this.tags.length) return;
    const around = spansOf(this.tags).find((span) => span.start <= word && word < span.end);
    this.select(around ?? { start: word, end: word + 1 });
  }

  step(by) {
    this.selectAt(by > 0 ? this.selection.end : this.selection.start - 1);
  }

  jump(by) {
    const beyond = spansOf(this.tags).filter((span) => by * (span.start - this.selection.start) > 0);
    if (beyond.length) this.select(beyond.at(by > 0 ? 0 : -1));
  }

  // A selected entity goes with its edges.
  reshape(byStart, byEnd) {
    const range = { start: this.selection.start + byStart, end: this.selection.end + byEnd };
    if (range.start === range.end && byEnd < 0 && !this.entity) return this.reshape(-1, 0);
    if (range.start < 0 || range.start >= range.end || range.end > this.tags.length) return;
    const { entity, card } = this;
    if (!entity) return this.select(range);
    const cleared = overwritten(card, this.tags, entity, (word) => unmarked(card, word));
    this.change(labelled(card, cleared, range, entity.label), range);
  }

  label(name) {
    this.change(labelled(this.card, this.tags, this.selection, name));
    if (isPlain()) this.step(1);
  }

  fill(tag) {
    this.change(overwritten(this.card, this.tags, this.selection, () => tag));
  }

  change(tags, selection = this.selection) {
    this.changes.push([this.tags, this.selection]);
    [this.tags, this.selection] = [tags, selection];
    this.redraw();
  }

  undo() {
    [this.tags, this.selection] = this.changes.pop();
    this.redraw();
  }
}

// A drag selects whole words; a click selects the word, or the entity that it is in.
export function followPointer(current) {
  const wordOf = ({ clientX, clientY }) => {
    const under = document.elementFromPoint(clientX, clientY);
    const word = under?.closest("#sentence .word") ?? under?.closest("#sentence .name")?.previousSibling;
    return word ? Number(word.dataset.word) : null;
  };
  let anchor = null;
  let reached = null;
  byId("sentence").addEventListener("pointerdown", (event) => {
    anchor = reached = wordOf(event);
    if (anchor !== null) current()?.selectAt(anchor);
  });
  byId("sentence").addEventListener("pointermove", (event) => {
    const word = event.buttons ? wordOf(event) : null;
    if (word === null || word === reached) return;
    [anchor, reached] = [anchor ?? word, word];
    current()?.select({ start: Math.min(anchor, word), end: Math.max(anchor, word) + 1 });
  });
}
