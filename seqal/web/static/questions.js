// The run of questions. The next one is always fetched ahead, so a key press waits for nothing.

import { learn, request } from "./api.js";
import * as clock from "./clock.js";
import { alert, byId } from "./dom.js";
import { Editor } from "./editor.js";
import * as outbox from "./outbox.js";
import { isPlain, UNKNOWN } from "./tags.js";

const HELD = 2;
const RETRY_MS = 2000;

const queue = [];
const done = [];
const undone = new Set();
// A card from another view, which is edited in place of the queue's first.
let visitor = null;
let isFetching = false;
let isUsedUp = false;

export const editor = () => visitor?.editor ?? queue[0];
export const held = () => queue.map(({ card }) => card.id);

export function show() {
  byId("card").hidden = !editor();
  byId("empty").hidden = Boolean(editor());
  byId("empty").textContent = isUsedUp ? "Nothing is left to ask." : "Fetching a question…";
  editor()?.show(visitor?.prompt);
  clock.run(Boolean(editor()) && !byId("label").hidden);
}

export async function fill() {
  if (isFetching) return;
  isFetching = true;
  try {
    while (queue.length < HELD) {
      const answered = done.length;
      const { card, ...state } = await request("next", { body: { held: [...held(), ...outbox.pendingQuestions()] } });
      learn(state);
      isUsedUp = !card;
      const isKnown = card && (held().includes(card.id) || done.slice(answered).some((one) => one.editor.card.id === card.id));
      const isWaiting = !editor();
      if (card && !isKnown) queue.push(new Editor(card));
      // Drawing a card again would replace its words under the pointer.
      if (isWaiting) show();
      if (!card) break;
    }
    alert("next");
  } catch (failure) {
    if (!editor()) alert("next", `No question could be fetched: ${failure.message}.`);
    setTimeout(fill, RETRY_MS);
  }
  isFetching = false;
}

export function visit({ card, origin, back, onSave }) {
  const prompt = `${origin === "adjudicated" ? "Give a ruling" : "Edit your answer"}. Enter saves it, and Esc leaves it.`;
  visitor = { editor: new Editor(card), origin, back, onSave, prompt };
  clock.lap();
}

// Returns the view that the card came from.
export function leave() {
  const back = visitor?.back;
  visitor = null;
  return back;
}

export function accept() {
  const { card, tags } = editor() ?? {};
  if (!card || card.node) return;
  const isAsSuggested = tags.every((tag, word) => tag === card.suggested[word]);
  return submit(tags, isAsSuggested ? "accepted" : "typed");
}

// A card from another view has its answers already, and passing on it leaves them be.
export function pass(origin) {
  if (visitor) return leave() ?? "label";
  return editor() && submit(editor().tags.map(() => UNKNOWN), origin);
}

export const decide = (verdict) => editor()?.card.node && submit(editor().tags, "typed", verdict);

function submit(tags, origin, verdict = null) {
  const current = editor();
  const { card } = current;
  const isRuling = visitor?.origin === "adjudicated";
  const key = outbox.newKey();
  const body = { key, question: card.id || null, sentence: card.sentence, tags, verdict, seconds: clock.lap() };
  body.is_first = !visitor;
  outbox.send("answer", { ...body, origin: isRuling ? "adjudicated" : origin }, card);
  done.push({ key, editor: current, visitor });
  visitor?.onSave?.();
  if (visitor) return leave() ?? "label";
  queue.shift();
  show();
  fill();
}

export function undo() {
  if (editor()?.changes.length) return editor().undo();
  const last = !visitor && done.pop();
  if (!last) return;
  undone.add(last.editor.card.id);
  outbox.send("undo", { key: last.key });
  if (last.visitor) visitor = last.visitor;
  else queue.unshift(last.editor);
  clock.lap();
  show();
}

// Those that this person has answered in another tab.
export function drop(ids) {
  const stale = queue.filter(({ card }) => ids.includes(card.id) && !undone.has(card.id));
  for (const one of stale) queue.splice(queue.indexOf(one), 1);
  if (stale.length && !visitor) show();
}

// A sentence from the search may hold other people's tags, which cannot be taken back from here.
export const unsay = () => editor()?.card.id && editor().fill(UNKNOWN);
export const clear = () => (isPlain() ? unsay() : editor()?.fill("O"));
