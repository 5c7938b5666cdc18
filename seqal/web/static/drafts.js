// Work that is not yet an answer, kept in the browser so that a reload loses none of it.

import { project } from "./api.js";
import { alert } from "./dom.js";

const prefix = (store) => `${store}/${project.identity}/${encodeURIComponent(project.annotator.toLowerCase())}/`;

// What this person has kept for this project, by the name that each was kept under.
export function kept(store) {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(prefix(store)));
  return new Map(names.map((name) => [name.slice(prefix(store).length), JSON.parse(localStorage.getItem(name))]));
}

// With no value, it is forgotten. Returns whether the browser had room.
export function keep(store, name, value) {
  try {
    if (value) localStorage.setItem(prefix(store) + name, JSON.stringify(value));
    else localStorage.removeItem(prefix(store) + name);
    return true;
  } catch {
    alert("storage", "This browser's storage is full. Keep the page open until it says Saved.");
    return false;
  }
}
