// Answers and undos on their way to the server. Each stays in the browser's storage until the
// server has it, and goes in order. Its key lets the server take it once, however often it is sent.

import { project, Refusal, request } from "./api.js";
import { alert, button, byId } from "./dom.js";

const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 4000;

const pending = [];
const waiters = [];
let isSending = false;
let hasSaved = false;

const prefix = () => `seqal/${project.identity}/${encodeURIComponent(project.annotator)}/`;

export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
export const pendingQuestions = () => pending.map((item) => item.body.question).filter(Boolean);
export const settled = () => new Promise((done) => (pending.length ? waiters.push(done) : done()));

export function restore() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix()));
  const items = names.map((name) => JSON.parse(localStorage.getItem(name)));
  pending.push(...items.sort((a, b) => a.order - b.order));
  flush();
}

export function send(path, body, card) {
  const order = Math.max(Date.now(), (pending.at(-1)?.order ?? 0) + 1);
  const item = { path, body, card, order, name: prefix() + newKey() };
  pending.push(item);
  flush();
  try {
    localStorage.setItem(item.name, JSON.stringify(item));
  } catch {
    alert("storage", "This browser's storage is full. Keep the page open until it says Saved.");
  }
}

async function flush() {
  show();
  if (isSending) return;
  isSending = true;
  for (let wait = FIRST_WAIT_MS; pending.length; show()) {
    const [item] = pending;
    try {
      await request(item.path, { body: item.body });
      localStorage.removeItem(item.name);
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
    localStorage.removeItem(item.name);
    alert(item.name);
  };
  const detail = { card: { ...item.card, tags: item.body.tags }, origin: item.body.origin, onSave: drop };
  const open = () => dispatchEvent(new CustomEvent("edit", { detail }));
  alert(item.name, `An answer was not saved: ${reason}`, item.card && button("Open it", "", open), button("Discard it", "", drop));
}

function show() {
  byId("saving").textContent = pending.length ? `Saving ${pending.length}…` : hasSaved ? "✓ Saved" : "";
}

addEventListener("beforeunload", (event) => {
  if (pending.some((item) => !localStorage.getItem(item.name))) event.preventDefault();
});
