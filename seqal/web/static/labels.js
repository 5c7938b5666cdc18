// The bar of labels, and the box that finds or adds one by name.

import { learn, project, request } from "./api.js";
import { alert, button, byId } from "./dom.js";
import { clear, editor } from "./questions.js";
import { tinted } from "./sentence.js";
import { isPlain } from "./tags.js";

const keyOf = (number) => (number < 20 ? `${number < 10 ? "" : "⇧"}${(number + 1) % 10}` : "");
const apply = (label) => editor()?.label(label);
const chip = (label, action) => tinted(button(label, keyOf(project.labels.indexOf(label)), action, "chip"), label);

export function showLabels() {
  byId("labels").replaceChildren(
    ...project.labels.map((label) => chip(label, () => apply(label))),
    button(isPlain() ? "Clear" : "No entity", "X", clear),
    button("Find or add", "L", openPalette),
  );
}

export function labelByKey({ code, shiftKey }) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(code)?.[1];
  const label = digit && project.labels[((Number(digit) + 9) % 10) + 10 * shiftKey];
  if (label) apply(label);
  return Boolean(label);
}

export function openPalette() {
  byId("filter").value = "";
  showMatches();
  byId("palette").showModal();
}

async function add(name) {
  const wanting = editor();
  try {
    learn(await request("labels", { body: { name } }));
    alert("label");
    if (editor() === wanting) apply(name);
  } catch (failure) {
    alert("label", `The label was not added: ${failure.message}.`, button("Close", "", () => alert("label")));
  }
}

function showMatches() {
  const typed = byId("filter").value.trim();
  const place = (label) => label.toLowerCase().indexOf(typed.toLowerCase());
  const isSame = (label) => label.toLowerCase() === typed.toLowerCase();
  const closing = (action) => () => {
    byId("palette").close();
    action();
  };
  const found = project.labels.filter((label) => place(label) >= 0);
  found.sort((a, b) => isSame(b) - isSame(a) || place(a) - place(b));
  const choices = found.map((label) => chip(label, closing(() => apply(label))));
  if (typed && !found.some(isSame)) choices.push(button(`Add the label “${typed}”`, "", closing(() => add(typed))));
  byId("matches").replaceChildren(...choices);
  // A slip of the finger should not add a label, so that takes a key more.
  if (found.length) choices[0].ariaCurrent = "true";
}

byId("filter").addEventListener("input", showMatches);
byId("filter").addEventListener("keydown", (event) => {
  const choices = [...byId("matches").children];
  const current = choices.findIndex((one) => one.ariaCurrent);
  const next = choices[current + { ArrowDown: 1, ArrowUp: -1 }[event.key]];
  if (event.isComposing || (!next && event.key !== "Enter")) return;
  event.preventDefault();
  event.stopPropagation();
  if (!next && current >= 0) return choices[current].click();
  const marked = next ?? choices[0];
  for (const one of choices) one.ariaCurrent = one === marked ? "true" : null;
  marked?.scrollIntoView({ block: "nearest" });
});
