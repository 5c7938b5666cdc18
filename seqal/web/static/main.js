// Starting up, switching views, and the keyboard.

import { project } from "./api.js";
import * as clock from "./clock.js";
import { alert, button, byId, element } from "./dom.js";
import { followPointer } from "./editor.js";
import { join } from "./joining.js";
import { labelByKey, openPalette, showLabels } from "./labels.js";
import * as outbox from "./outbox.js";
import { progress } from "./progress.js";
import * as questions from "./questions.js";
import { look } from "./sight.js";
import { disputes, guidelines, history, search, trial } from "./views.js";

const LONGEST_BEAT_MS = 5000;
const SETTLING_MS = 1000;
// The same key or button again within this time is a slip, and not a second answer.
const DOUBLE_PRESS_MS = 250;
const VIEWS = {
  label: ["Questions", "q"],
  progress: ["Progress", "p", progress],
  history: ["History", "h", history],
  search: ["Search", "f", search],
  disputes: ["Agreement", "a", disputes],
  guidelines: ["Guidelines", "g", guidelines],
  trial: ["Try", "t", trial],
};
let shown = "label";
let lastPress = {};

async function open(name) {
  shown = name;
  const make = VIEWS[name][2];
  for (const tab of byId("views").children) tab.ariaCurrent = tab.name === name ? "page" : null;
  [byId("label").hidden, byId("view").hidden] = [Boolean(make), !make];
  byId("view").replaceChildren();
  document.activeElement.blur();
  if (!make) return questions.show();
  questions.park();
  clock.run(false);
  await Promise.race([outbox.settled(), new Promise((done) => setTimeout(done, SETTLING_MS))]);
  const parts = await make().catch((failure) => [element("p", {}, `This could not be loaded: ${failure.message}.`)]);
  if (shown !== name) return;
  byId("view").replaceChildren(...parts.filter(Boolean));
  if (name !== "guidelines") byId("view").querySelector("input, textarea, .row")?.focus();
}

const pressed = (name) => (lastPress = { name, at: performance.now() });

// An answer to a card from another view leads back there.
const answering = (name, action) => () => {
  if (lastPress.name === name && performance.now() - lastPress.at < DOUBLE_PRESS_MS) return;
  pressed(name);
  const back = action();
  if (back) open(back);
};
const ACTIONS = [
  ["Accept", "Enter", answering("enter", questions.accept), "main tagging"],
  ["Yes", "Y", answering("y", () => questions.decide(true)), "main verdict"],
  ["No", "N", answering("n", () => questions.decide(false)), "main verdict"],
  ["Unsure", "U", answering("u", () => questions.pass("unsure"))],
  ["Skip", "S", answering("s", () => questions.pass("typed"))],
  ["Withdraw", "W", answering("w", questions.withdraw), "withdrawing"],
  ["Undo", "Z", questions.undo],
  ["Context", "C", () => ["before", "after"].forEach((side) => byId(side).toggleAttribute("hidden"))],
  ["Keys", "?", () => byId("keys").showModal()],
];

// On a keyboard of another script, a letter key goes by where it is.
const keyOf = ({ key, code }) => (/^[ -~]+$/.test(key) ? key : code.replace("Key", "")).toLowerCase();

function edit(event) {
  const editor = questions.editor();
  const key = keyOf(event);
  const ahead = byId("sentence").dir === "rtl" ? -1 : 1;
  const across = { arrowright: ahead, arrowleft: -ahead }[key];
  const down = { arrowdown: 1, arrowup: -1 }[key];
  const applies = ([, name, , looks = ""]) => name.toLowerCase() === key && (editor?.card.node || !looks.includes("verdict"));
  const action = ACTIONS.find(applies)?.[2];
  // A key that is held down must not answer questions that nobody has read.
  if (action) return event.repeat || action();
  if (editor?.card.node) return false;
  if (key === "l") return openPalette();
  if (!editor) return false;
  if (across) return event.shiftKey ? editor.reshape(0, across) : editor.step(across);
  if (down) return event.shiftKey ? editor.reshape(down, 0) : editor.jump(down);
  if (labelByKey(event)) return true;
  const along = { ".": ahead, ",": -ahead }[key];
  if (along) return editor.reshape(along, along);
  if (["x", "backspace", "delete"].includes(key)) return questions.clear();
  return key === "n" && questions.unsay();
}

function moveFocus(by) {
  const stops = [...byId("view").querySelectorAll("input, .row")];
  stops[stops.indexOf(document.activeElement) + by]?.focus();
}

function onKey(event) {
  const { key } = event;
  // A dialog that has just closed may still hold the focus.
  const target = event.target.closest("dialog") ? document.body : event.target;
  const isUndo = keyOf(event) === "z";
  if (((event.ctrlKey || event.metaKey) && !isUndo) || event.altKey || document.querySelector("dialog[open]")) return;
  if (keyOf(event) !== lastPress.name) lastPress = {};
  // Enter opens a card from a list, and a second one must not save it unread.
  if (key === "Enter" && target.matches("#view .row")) pressed("enter");
  if (key === "Escape") return open((shown === "label" && questions.leave()) || "label");
  const down = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (shown !== "label" && down && target.matches("input, .row")) {
    event.preventDefault();
    return moveFocus(down);
  }
  if (target.matches("input, textarea") || (target.matches("button") && ["Enter", " "].includes(key))) return;
  const view = Object.keys(VIEWS).find((name) => VIEWS[name][1] === keyOf(event));
  if (view ? open(view) : shown === "label" && edit(event) !== false) event.preventDefault();
}

async function keepInTouch() {
  try {
    const isFirst = !project.annotator;
    if (isFirst && !(await join())) return;
    await questions.renew();
    if (isFirst) {
      outbox.restore();
      questions.restore();
    }
    alert("start");
    questions.fill();
  } catch (failure) {
    if (!project.annotator) alert("start", `The project could not be opened: ${failure.message}.`);
  }
  setTimeout(keepInTouch, Math.min(LONGEST_BEAT_MS, 300 * (project.lease_s ?? 5)));
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  localStorage.setItem("seqal/theme", theme);
}

addEventListener("project", ({ detail }) => {
  document.title = `${project.project} · seqal`;
  byId("project").textContent = project.project;
  Object.assign(byId("who"), { textContent: project.annotator, disabled: !project.can_rename });
  alert("trainer", project.fault && `The model is not learning (${project.fault}). Answers are still saved.`);
  if (detail.relabelled) showLabels();
});
addEventListener("edit", ({ detail }) => {
  questions.visit(detail);
  open("label");
});
addEventListener("keydown", onKey);
addEventListener("pointerdown", ({ target }) => target.closest("#actions") || (lastPress = {}));
for (const name of ["scroll", "resize"]) {
  addEventListener(name, () => questions.editor() && look(questions.editor().seenWords), { capture: true, passive: true });
}
byId("who").onclick = () => byId("naming").showModal();
byId("theme").onclick = (event) => {
  const theme = document.documentElement.dataset.theme;
  setTheme((theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark");
  if (event.detail) event.target.blur();
};
byId("views").append(
  ...Object.entries(VIEWS).map(([name, [title, key]]) =>
    Object.assign(button(title, key.toUpperCase(), () => open(name), "quiet"), { name })),
);
byId("actions").append(...ACTIONS.map((action) => button(...action)));
setTheme(localStorage.getItem("seqal/theme") ?? "");
followPointer(questions.editor);
showLabels();
open("label");
keepInTouch();
