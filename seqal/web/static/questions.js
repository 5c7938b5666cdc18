// The run of questions. The next one is always fetched ahead, so a key press waits for nothing.

import { learn, request } from "./api.js";
import * as clock from "./clock.js";
import { alert, byId } from "./dom.js";
import { keep, kept } from "./drafts.js";
import { Editor } from "./editor.js";
import * as outbox from "./outbox.js";
import { isPlain, UNKNOWN } from "./tags.js";

const HELD = 2;
const RETRY_MS = 2000;
// A card that took another's place by itself cannot have been read within this time.
const UNREAD_MS = 700;
const DRAFTS = "seqal-draft";

const queue = [];
// Cards opened from other views, latest last. They are edited in place of the queue's first.
const visitors = [];
// What Undo takes back, latest last: each has its editor, and the request that undoes it.
const done = [];
const undone = new Set();
let isFetching = false;
let isUsedUp = false;
let swappedAt = -Infinity;

export const editor = () => visitors.at(-1) ?? queue[0];
export const held = () => queue.map(({ card }) => card.id);

const draftName = ({ card, visit }) => [card.id || card.sentence, Boolean(visit), card.is_ruling].join("/");

function keepDraft(one, isOver = false) {
  const { card, tags, visit } = one;
  keep(DRAFTS, draftName(one), !isOver && one.isChanged && { card, tags, visit });
  outbox.showUnsaved([...queue, ...visitors].some((other) => other.isChanged));
}

function editing(card, visit, tags) {
  const made = new Editor(card, visit, tags);
  made.onChange = () => keepDraft(made);
  return made;
}

export function restore() {
  for (const { card, tags, visit } of kept(DRAFTS).values()) (visit ? visitors : queue).push(editing(card, visit, tags));
  if (editor()) keepDraft(editor());
  show();
}

export function show() {
  byId("card").hidden = !editor();
  byId("empty").hidden = Boolean(editor());
  byId("empty").textContent = isUsedUp ? "Nothing is left to ask." : "Fetching a question…";
  byId("label").classList.toggle("has-own", Boolean(editor()?.card.has_own));
  editor()?.show();
  clock.run(Boolean(editor()) && !byId("label").hidden);
}

export async function fill() {
  if (isFetching) return;
  isFetching = true;
  try {
    while (queue.length < HELD) {
      const [answered, pending] = [done.length, outbox.pendingCards()];
      const { card, ...state } = await request("next", { body: { held: [...held(), ...pending.map((one) => one.id).filter(Boolean)] } });
      learn(state);
      isUsedUp = !card;
      // The server may have made it before it had an answer that is on the same sentence.
      const recent = [...pending, ...done.slice(answered).map((one) => one.editor.card)];
      if (card && recent.some((one) => one.sentence === card.sentence)) {
        await outbox.settled();
        continue;
      }
      const isWaiting = !editor();
      if (card && !held().includes(card.id)) queue.push(editing(card));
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

// `back` is the view that the card came from, and `tags` any changes that it opens with.
export function visit({ card, back, tags }) {
  const fresh = editing(card, { back }, tags);
  const parked = visitors.findIndex((one) => draftName(one) === draftName(fresh));
  const [earlier] = parked < 0 ? [] : visitors.splice(parked, 1);
  visitors.push(earlier && !tags ? earlier : fresh);
  keepDraft(editor());
  clock.lap();
  if (card.is_ruling && !card.has_own) checkForRuling(editor());
}

// The list that a dispute was opened from may be older than someone else's ruling.
async function checkForRuling(opened) {
  const card = await outbox.cardNow(opened.card, true).catch(() => null);
  const isSame = ["prefilled", "ruled_by", "answers", "verdict"].every((name) => JSON.stringify(card?.[name]) === JSON.stringify(opened.card[name]));
  if (!card || isSame || editor() !== opened || opened.isChanged) return;
  visitors[visitors.length - 1] = editing(card, opened.visit);
  swappedAt = performance.now();
  show();
}

// Close the card that came from another view, and return that view.
export function leave() {
  const last = visitors.pop();
  if (last) keepDraft(last, true);
  return last && (last.visit.back ?? "label");
}

// On going to another view. Cards with changes wait under Questions.
export function park() {
  visitors.splice(0, visitors.length, ...visitors.filter((one) => one.isChanged));
}

export function accept() {
  const current = editor();
  if (!current || current.card.node || !current.isAllSeen()) return;
  const { card, tags } = current;
  const isAsSuggested = tags.every((tag, word) => tag === card.prefilled[word]) && card.suggested[card.start] !== UNKNOWN;
  return submit(tags, isAsSuggested ? "accepted" : "typed");
}

// A card from another view has its answers already, and passing on it leaves them be.
export const pass = (origin) => leave() ?? (editor() && submit(editor().card.node ? editor().tags : editor().card.known, origin));

export const decide = (verdict) => editor()?.card.node && editor().isAllSeen() && submit(editor().tags, "typed", verdict);

function submit(tags, origin, verdict = null) {
  if (performance.now() - swappedAt < UNREAD_MS) return;
  const { card, visit } = editor();
  const { seen, known, prefilled } = card;
  const key = outbox.newKey();
  const said = { tags, verdict, origin: card.is_ruling ? "adjudicated" : origin, seconds: clock.lap(), is_first: !visit };
  return finish(["answer", { key, ...subjectOf(card), seen, known, prefilled, ...said }], ["undo", { key }]);
}

export function withdraw() {
  const { card } = editor() ?? {};
  const body = card?.has_own && { ...subjectOf(card), seen: card.seen, is_ruling: card.is_ruling };
  return body && finish(["withdraw", body], ["restore", body]);
}

const subjectOf = (card) => ({ question: card.id || null, sentence: card.sentence });

function finish(action, undoing) {
  const current = editor();
  outbox.send(...action, current.card);
  done.push({ editor: current, undoing });
  const back = leave();
  if (!back) keepDraft(queue.shift(), true);
  // Cards fetched ahead on this sentence are out of date. They come again with the new labels.
  forget((one) => one.card.sentence === current.card.sentence);
  if (!back) show();
  fill();
  return back;
}

function forget(isStale) {
  queue.splice(0, queue.length, ...queue.filter((one) => one.isChanged || !isStale(one)));
}

export function undo() {
  if (editor()?.changes.length) return editor().undo();
  const last = !visitors.length && done.pop();
  if (!last) return;
  undone.add(last.editor.card.id);
  outbox.send(...last.undoing, last.editor.card);
  forget((one) => one.card.sentence === last.editor.card.sentence);
  if (last.editor.visit) visitors.push(last.editor);
  else queue.unshift(last.editor);
  keepDraft(last.editor);
  clock.lap();
  show();
}

// Keep the leases, and bring the queue up to date with labels given elsewhere.
export async function renew() {
  const [before, isQuiet] = [done.length, !outbox.pendingCards().length];
  const body = { held: clock.isAway() ? [] : held(), shown: held().slice(0, HELD) };
  const { answered, cards, ...state } = await request("state", { body });
  learn(state);
  if (!isQuiet || done.length !== before) return;
  const onScreen = editor();
  forget(({ card }) => answered.includes(card.id) && !undone.has(card.id));
  const looks = ({ known, prefilled, node }) => String([known, prefilled, node]);
  for (const card of cards) {
    const place = queue.findIndex((one) => one.card.id === card.id && !one.isChanged);
    if (place >= 0 && looks(card) !== looks(queue[place].card)) queue[place] = editing(card);
  }
  if (editor() === onScreen) return;
  if (editor()?.card.id !== onScreen?.card.id) swappedAt = performance.now();
  show();
}

export const unsay = () => editor()?.fill(UNKNOWN);
export const clear = () => (isPlain() ? unsay() : editor()?.fill("O"));
