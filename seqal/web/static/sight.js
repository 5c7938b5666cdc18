// Which words of a long sentence have been on screen. No other word may be recorded.

import { byId } from "./dom.js";

// How much of a line must show, in pixels.
const LEGIBLE = 16;

const wordsShown = () => byId("sentence").querySelectorAll(".word");

function inView() {
  const box = byId("sentence").getBoundingClientRect();
  const top = Math.max(0, box.top);
  const bottom = Math.min(innerHeight, box.bottom, byId("actions").getBoundingClientRect().top);
  return (word) => {
    const at = word.getBoundingClientRect();
    return at.height > 0 && Math.min(at.bottom, bottom) - Math.max(at.top, top) >= Math.min(LEGIBLE, at.height);
  };
}

// Adds the words that are on screen now to a set.
export function look(seen) {
  const isInView = inView();
  wordsShown().forEach((word, index) => seen.has(index) || (isInView(word) && seen.add(index)));
}

// Unless both of these words are in view, scroll the first to the top, below a line of context.
export function bringIntoView(first, last = first) {
  const [box, words] = [byId("sentence"), wordsShown()];
  if ([words[first], words[last]].every(inView())) return;
  const line = parseFloat(getComputedStyle(box).lineHeight);
  box.scrollTop += words[first].getBoundingClientRect().top - box.getBoundingClientRect().top - line;
  if (!inView()(words[first])) words[first].scrollIntoView({ block: "center" });
}
