// One card being edited: its tags, the words selected, and the changes that can be undone.

import { byId, element } from "./dom.js";
import { directionOf, draw, line, verdictOf } from "./sentence.js";
import { bringIntoView, look } from "./sight.js";
import { isPlain, labelled, overlaid, overwritten, spansOf, UNKNOWN, unmarked } from "./tags.js";

const PROMPTS = {
  audit: "A random sentence, to measure the model by. Label all of it.",
  holdout: "A held-out sentence. Label all of it.",
  "second-look": "A label was added since this was answered. Look again.",
  "yes-no": "Answer for the words in brackets. They may be only part of an entity.",
  review: "The model disputes the earlier answer.",
};

const counted = (count, one, many = `${one}s`) => `${count} ${count === 1 ? one : many}`;

export class Editor {
  // `visit` is set for a card that came from another view. `tags` are changes made earlier.
  constructor(card, visit = null, tags = null) {
    Object.assign(this, { card, visit, tags: tags ?? card.prefilled, seenWords: new Set() });
    const first = card.open_words[0] ?? card.start;
    const spans = spansOf(this.tags).filter((span) => span.end > first && span.start < (card.open_words.length ? first + 1 : card.end));
    this.selection = spans[0] ?? { start: first, end: first + 1 };
    this.changes = tags ? [[card.prefilled, this.selection]] : [];
  }

  get isChanged() {
    return this.tags.some((tag, word) => tag !== this.card.prefilled[word]);
  }

  // The words that saving would say something new about.
  get recorded() {
    const { start, end, node, known } = this.card;
    return [...this.tags.keys()].filter((word) => (node ? start <= word && word < end : this.tags[word] !== known[word]));
  }

  // If some of those have not been on screen, it shows the first of them in place of saving.
  isAllSeen() {
    look(this.seenWords);
    const unseen = this.recorded.filter((word) => !this.seenWords.has(word));
    if (!unseen.length) return true;
    bringIntoView(unseen[0]);
    look(this.seenWords);
    byId("recording").textContent = "Not saved yet: these words were out of view. Read them, and then answer again.";
    return false;
  }

  get prompt() {
    const { card, visit } = this;
    const ruled = card.ruled_by.length ? `${card.ruled_by.join(" and ")} ruled on this, and the ruling is shown. ` : "";
    const task = card.is_ruling ? (ruled ? "Rule again" : "Give a ruling") : "Change the labels";
    if (visit) return `${ruled}${task}. ${card.node ? "Y or N" : "Enter"} saves, and Esc leaves without saving.`;
    const isWhole = card.end - card.start === card.tokens.length;
    const verb = card.suggested.some((tag) => tag !== UNKNOWN) ? "Check" : "Label";
    return PROMPTS[card.kind] ?? `${verb} ${isWhole ? "the sentence" : "the words in brackets"}.`;
  }

  get recording() {
    const words = new Set(this.recorded);
    const isNew = ({ start, end }) => this.tags.slice(start, end).some((_, word) => words.has(start + word));
    const having = (tag) => [...words].filter((word) => this.tags[word] === tag).length;
    const [marked, outside, withdrawn] = [spansOf(this.tags).filter(isNew).length, isPlain() ? 0 : having("O"), having(UNKNOWN)];
    const parts = [
      marked && (isPlain() ? counted(marked, "tag") : counted(marked, "entity", "entities")),
      outside && `${counted(outside, "word")} as no entity`,
      withdrawn && `that you take back any labels of your own on ${counted(withdrawn, "word")} (X removes another person's entity)`,
    ].filter(Boolean);
    const rest = this.tags.includes(UNKNOWN) ? " Grey words stay unknown." : "";
    return `Saving records ${parts.join(", and ") || "nothing new"}.${rest}`;
  }

  get entity() {
    const { start, end } = this.selection;
    return spansOf(this.tags).find((span) => !isPlain() && span.start === start && span.end === end);
  }

  show() {
    const { card } = this;
    byId("prompt").textContent = this.prompt;
    byId("asking").textContent = card.node && `Is this ${card.node === "entity" ? "in any entity" : `in: ${card.node}`}?`;
    byId("label").classList.toggle("yes-no", Boolean(card.node));
    for (const side of ["before", "after"]) {
      const texts = card[side].length ? card[side] : [`Nothing comes ${side} it.`];
      byId(side).replaceChildren(...texts.map((text) => element("p", { dir: directionOf(text) }, text)));
    }
    const others = Object.entries({ ...(card.earlier && { Earlier: card.earlier }), ...card.answers });
    const verdicts = Object.entries({ ...card.verdicts, ...(card.node && card.ruled_by.length && { "The ruling": card.verdict }) });
    byId("others").replaceChildren(
      ...verdicts.map(([name, verdict]) => element("p", { className: "note" }, `${name}: ${verdictOf(verdict)}`)),
      ...others.map(([name, tags]) => {
        const onclick = (event) => {
          event.currentTarget.blur();
          this.change(overlaid(card, card.prefilled, tags));
        };
        const says = tags.every((tag) => tag === UNKNOWN) ? `${name}: unsure` : name;
        return element("button", { className: "row", onclick, title: "Take this answer" }, element("small", {}, says), line(card, tags));
      }),
    );
    byId("card").dataset.question = card.id;
    byId("sentence").scrollTop = 0;
    this.redraw(false);
    if (byId("label").hidden) return;
    bringIntoView(card.open_words[0] ?? card.start, card.open_words.at(-1) ?? card.end - 1);
    look(this.seenWords);
  }

  redraw(scrolls = true) {
    draw(byId("sentence"), this.card, this.tags);
    byId("recording").textContent = this.card.node ? "" : this.recording;
    this.select(this.selection, scrolls);
  }

  select({ start, end }, scrolls = true) {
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
    if (scrolls) words[end - 1].scrollIntoView({ block: "nearest" });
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
    this.onChange();
  }

  undo() {
    [this.tags, this.selection] = this.changes.pop();
    this.redraw();
    this.onChange();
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
