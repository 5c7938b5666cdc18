// A sentence as inline elements, so that the browser orders right-to-left text by itself.

import { project } from "./api.js";
import { element } from "./dom.js";
import { spansOf, UNKNOWN } from "./tags.js";

const GOLDEN_ANGLE = 137.5;

export function tinted(node, label) {
  node.style.setProperty("--hue", 85 + GOLDEN_ANGLE * project.labels.indexOf(label));
  return node;
}

export const entity = (label, ...content) =>
  tinted(element("mark", {}, ...content, element("bdi", { className: "name" }, label)), label);

// Most letters decide, as a right-to-left sentence may well open with a Latin name.
export function directionOf(text) {
  const count = (letters) => text.match(letters)?.length ?? 0;
  const leftward = count(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu);
  return 2 * leftward > count(/\p{L}/gu) ? "rtl" : "ltr";
}

export function draw(target, card, tags) {
  const isPart = Boolean(card.node) || card.end - card.start < card.tokens.length;
  const isAsked = (word) => isPart && card.start <= word && word < card.end;
  const open = new Set(card.open_words);
  const bracket = (text) => element("span", { className: "bracket", ariaHidden: "true" }, text);
  const gap = (word) =>
    card.spaced[word] && element("span", { className: isAsked(word) && isAsked(word + 1) ? "gap asked" : "gap" }, " ");
  const word = (index) => {
    const shown = element("span", { className: "word" }, card.tokens[index]);
    shown.dataset.word = index;
    shown.classList.toggle("asked", isAsked(index));
    shown.classList.toggle("inside", card.start <= index && index < card.end);
    shown.classList.toggle("unknown", tags[index] === UNKNOWN);
    shown.classList.toggle("open", open.has(index));
    return shown;
  };
  const spans = new Map(spansOf(tags).map((span) => [span.start, span]));
  const parts = [];
  for (let start = 0; start < tags.length; ) {
    const { end = start + 1, label } = spans.get(start) ?? {};
    const words = [];
    for (let index = start; index < end; index++) words.push(word(index), index + 1 < end && gap(index));
    const holds = (index) => isPart && start <= index && index < end;
    parts.push(holds(card.start) && bracket("["), label ? entity(label, ...words) : words[0]);
    parts.push(holds(card.end - 1) && bracket("]"), gap(end - 1));
    start = end;
  }
  target.dir = directionOf(card.tokens.join(""));
  target.replaceChildren(...parts.filter(Boolean));
  return target;
}

export const line = (card, tags) => draw(element("div", { className: "text" }), card, tags);

export const verdictOf = (verdict) => ({ true: "yes", false: "no" })[verdict] ?? "no answer";
