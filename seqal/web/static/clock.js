// Time spent on a question: the gaps between a person's actions, less those that are idle.

import { project } from "./api.js";

let last = performance.now();
let spent = 0;
let isRunning = false;
let wasVisible = !document.hidden;

function tick() {
  const now = performance.now();
  if (isRunning && wasVisible && now - last <= 1000 * project.idle_s) spent += now - last;
  [last, wasVisible] = [now, !document.hidden];
}

export function run(isOn) {
  tick();
  isRunning = isOn;
}

// The seconds since the last call, or null if none were counted.
export function lap() {
  tick();
  const seconds = Math.round(spent) / 1000;
  spent = 0;
  return seconds || null;
}

export const isAway = () => performance.now() - last > 1000 * project.idle_s;

for (const name of ["keydown", "pointerdown", "pointermove", "wheel", "visibilitychange"]) {
  document.addEventListener(name, tick, { capture: true, passive: true });
}
