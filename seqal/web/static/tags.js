// A sentence's tags: IOB2 or plain, with ? for unknown. Ranges are of words, and half open.

import { project } from "./api.js";

export const UNKNOWN = "?";
export const isPlain = () => project.scheme === "plain";

export function spansOf(tags) {
  const spans = [];
  tags.forEach((tag, word) => {
    if (tag === UNKNOWN || (tag === "O" && !isPlain())) return;
    const label = isPlain() ? tag : tag.slice(2);
    const last = spans.at(-1);
    if (!isPlain() && tag[0] === "I" && last?.end === word && last.label === label) last.end += 1;
    else spans.push({ start: word, end: word + 1, label });
  });
  return spans;
}

// What a word is when nothing marks it: no entity where it was asked, and elsewhere unknown.
export const unmarked = (card, word) =>
  !isPlain() && !card.node && card.start <= word && word < card.end ? "O" : UNKNOWN;

// The tags with another answer laid over them, wherever that says anything.
export function overlaid(card, tags, answer) {
  const touched = answer.map((tag) => tag !== UNKNOWN);
  const merged = tags.map((tag, word) => (touched[word] ? answer[word] : tag));
  for (const { start, end } of spansOf(tags).filter((span) => touched.slice(span.start, span.end).includes(true))) {
    for (let word = start; word < end; word++) if (!touched[word]) merged[word] = unmarked(card, word);
  }
  return merged;
}

// New tags, with `tagAt` over the range, and any entity that it touches taken away.
export function overwritten(card, tags, { start, end }, tagAt) {
  const changed = [...tags];
  for (const span of spansOf(tags).filter((one) => one.start < end && start < one.end)) {
    for (let word = span.start; word < span.end; word++) changed[word] = unmarked(card, word);
  }
  for (let word = start; word < end; word++) changed[word] = tagAt(word);
  return changed;
}

export const labelled = (card, tags, range, label) =>
  overwritten(card, tags, range, (word) =>
    isPlain() ? label : `${word === range.start ? "B" : "I"}-${label}`);
