// The views that list sentences, and those that are a box of text. Each returns its elements.

import { request } from "./api.js";
import { button, element, table } from "./dom.js";
import { keep, kept } from "./drafts.js";
import { directionOf, entity, line, verdictOf } from "./sentence.js";
import { UNKNOWN } from "./tags.js";

const note = (text) => element("p", { className: "note" }, text);
const nameOf = (card) => card.id || `sentence ${card.sentence}`;
const GUIDELINES = "seqal-guidelines";
let searched = "";

function row(card, back, ...content) {
  const onclick = () => dispatchEvent(new CustomEvent("edit", { detail: { card, back } }));
  return element("button", { className: "row", onclick }, ...content);
}

async function listing(path, query, back, skip = 0) {
  const { cards, total } = await request(path, { query: { ...query, skip } });
  const rows = cards.map((card) => {
    const tags = card.known;
    const isPassed = path === "history" && tags.slice(card.start, card.end).every((tag) => tag === UNKNOWN);
    return row(card, back, element("small", {}, nameOf(card), isPassed && `, ${card.node && `${card.node}? `}${verdictOf(card.verdict)}`), line(card, tags));
  });
  const more = button("More", "", async () => more.replaceWith(...(await listing(path, query, back, skip + cards.length))));
  const heading = !skip && note(total ? `${total.toLocaleString()} in all. Open one to change its labels.` : "None.");
  return [heading, ...rows, skip + cards.length < total && more].filter(Boolean);
}

// Only the latest request's result is shown, however the replies overtake each other.
function latestInto(output, work) {
  let latest = 0;
  return async () => {
    const mine = ++latest;
    const shown = await work().catch((failure) => [note(`${failure.message}.`)]);
    if (mine === latest) output.replaceChildren(...shown);
  };
}

export async function history() {
  return [element("h2", {}, "Your answers, latest first"), ...(await listing("history", {}, "history"))];
}

export async function search() {
  const output = element("div");
  const input = element("input", { type: "search", value: searched, maxLength: 500, dir: "auto", ariaLabel: "Text to find", placeholder: "Text to find" });
  input.oninput = latestInto(output, async () => {
    searched = input.value;
    return searched.trim() ? listing("search", { text: searched }, "search") : [];
  });
  await input.oninput();
  return [element("h2", {}, "Search the pool"), input, output];
}

export async function disputes() {
  const { agreement, total, cards } = await request("disputes");
  const rates = Object.entries(agreement).map(([label, [f1, marks]]) => [label, (100 * f1).toFixed(1), String(marks)]);
  const answers = (card) =>
    Object.keys({ ...card.answers, ...card.verdicts }).flatMap((name) => [
      element("small", {}, `${name}, ${nameOf(card)}`, name in card.verdicts && `${card.node && `, ${card.node}?`} ${verdictOf(card.verdicts[name])}`),
      line(card, card.answers[name] ?? card.known),
    ]);
  return [
    element("h2", {}, "Agreement"),
    rates.length ? table([["Label", "F1 between people", "Marks compared"], ...rates]) : note("No two people have marked an entity in the same words yet."),
    element("h2", {}, `Waiting for a ruling: ${total}`),
    ...cards.map((card) => row(card, "disputes", answers(card))),
  ];
}

export async function guidelines() {
  const saved = (await request("guidelines")).text;
  const earlier = kept(GUIDELINES).get("draft");
  const draft = { text: earlier?.text ?? saved, before: saved };
  const keepDraft = () => keep(GUIDELINES, "draft", draft.text !== draft.before && draft);
  const theirs = earlier && ![earlier.before, earlier.text].includes(saved) && [
    note("Someone has changed the guidelines since you began. Saving replaces their text, which is:"),
    element("pre", { dir: "auto" }, saved),
  ];
  const box = element("textarea", { value: draft.text, rows: 14, dir: "auto", maxLength: 100000, ariaLabel: "Guidelines", placeholder: "What each label covers, and how hard cases are decided." });
  const output = element("div", { role: "status" }, draft.text !== draft.before && note("Not saved."));
  box.oninput = () => {
    draft.text = box.value;
    keepDraft();
    output.replaceChildren(note("Not saved."));
  };
  const save = latestInto(output, async () => {
    const body = { ...draft };
    await request("guidelines", { body });
    draft.before = body.text;
    keepDraft();
    return [note("Saved for everyone.")];
  });
  return [element("h2", {}, "Guidelines"), box, button("Save", "", save), output, ...(theirs || [])];
}

export async function trial() {
  const output = element("div", { role: "status" });
  const box = element("textarea", { rows: 4, dir: "auto", maxLength: 5000, ariaLabel: "Text to tag", placeholder: "Any text. Enter tags it." });
  const tag = latestInto(output, async () => {
    const text = box.value.toWellFormed();
    output.replaceChildren(note("Tagging…"));
    const { entities } = await request("try", { body: { text }, timeout: 100000 });
    // Offsets count code points, as this array does and a string does not.
    const letters = [...text];
    const parts = entities.flatMap((one, number) => [
      letters.slice(entities[number - 1]?.end ?? 0, one.start).join(""),
      Object.assign(entity(one.label, one.text), { title: `Confidence ${one.confidence.toFixed(2)}` }),
    ]);
    return [element("p", { className: "text", dir: directionOf(text) }, parts, letters.slice(entities.at(-1)?.end ?? 0).join(""))];
  });
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    tag();
  };
  return [element("h2", {}, "Try the model"), box, button("Tag", "", tag), output];
}
