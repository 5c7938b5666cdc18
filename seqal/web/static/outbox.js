// Answers and undos on their way to the server. Each stays in the browser's storage until the
// server has it, and goes in order. Its key lets the server take it once, however often it is sent.

import { Refusal, request } from "./api.js";
import { alert, button, byId } from "./dom.js";
import { keep, kept } from "./drafts.js";
import { line, verdictOf } from "./sentence.js";
import { overlaid } from "./tags.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 4000;
const STORE = "seqal";

const pending = [];
const waiters = [];
let isSending = false;
let hasSaved = false;
let hasDrafts = false;

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const pendingCards = () => pending.map((item) => item.card);
export const settled = () => new Promise((done) => (pending.length ? waiters.push(done) : done()));

export function restore() {
  pending.push(...[...kept(STORE).values()].sort((a, b) => a.order - b.order));
  flush();
}

export function send(path, body, card) {
  const order = Math.max(Date.now(), (pending.at(-1)?.order ?? 0) + 1);
  const item = { path, body, card, order, name: newKey() };
  pending.push(item);
  flush();
  item.isAtRisk = !keep(STORE, item.name, item);
}

export function showUnsaved(isAny) {
  hasDrafts = isAny;
  show();
}

export async function cardNow({ id, sentence }, ruling) {
  return (await request("card", { query: { question: id, sentence, ruling } })).card;
}

async function flush() {
  show();
  if (isSending) return;
  isSending = true;
  for (let wait = FIRST_WAIT_MS; pending.length; show()) {
    const [item] = pending;
    try {
      const { overruled } = await request(item.path, { body: item.body });
      keep(STORE, item.name, null);
      if (overruled) showRuling(item).catch(() => alert(item.name, "A ruling stands on those words."));
      hasSaved = true;
    } catch (failure) {
      if (!(failure instanceof Refusal)) {
        alert("outbox", `Not saved yet: ${failure.message}. Your answers are kept here, and will be sent again.`);
        await new Promise((done) => setTimeout(done, wait));
        wait = Math.min(2 * wait, LONGEST_WAIT_MS);
        continue;
      }
      hasSaved = false;
      offerAgain(item, failure.message);
    }
    pending.shift();
    alert("outbox");
  }
  isSending = false;
  for (const done of waiters.splice(0)) done();
}

function offerAgain(item, reason) {
  const drop = () => {
    keep(STORE, item.name, null);
    alert(item.name);
  };
  // It opens as changes to the labels that are now in force, and is kept as a draft from then on.
  const open = async () => {
    const card = await cardNow(item.card, item.card.is_ruling).catch(() => item.card);
    edit({ card, tags: overlaid(card, card.prefilled, item.body.tags) });
    drop();
  };
  alert(item.name, `An answer was not saved: ${reason}`, item.body.tags && button("Open it", "", open), button("Discard it", "", drop));
}

async function showRuling(item) {
  const card = await cardNow(item.card, true);
  const close = () => alert(item.name);
  const ruleAgain = () => {
    close();
    edit({ card });
  };
  const text = `${card.ruled_by.join(" and ")} ruled on these words, and that ruling stands${card.node && `: ${verdictOf(card.verdict)}`}.`;
  alert(item.name, text, button("Rule again", "", ruleAgain), button("Close", "", close), line(card, card.prefilled));
}

const edit = (detail) => dispatchEvent(new CustomEvent("edit", { detail }));

function show() {
  byId("saving").textContent = pending.length ? `Saving ${pending.length}…` : hasDrafts ? "Changes not saved" : hasSaved ? "✓ Saved" : "";
}

addEventListener("beforeunload", (event) => {
  if (pending.some((item) => item.isAtRisk)) event.preventDefault();
});
