// Who is at this browser. The first visitor needs no name; anyone after them is asked for one.

import { given, project, request } from "./api.js";
import { byId } from "./dom.js";

const stored = () => `seqal-name/${project.identity}`;

// Returns whether the name is known. If it is not, the dialog that asks for it reloads the page.
export async function join() {
  const { identity, is_named } = await request("project");
  project.identity = identity;
  if (is_named || given.get("name")?.trim()) return true;
  const name = localStorage.getItem(stored()) ?? (await request("join", { body: {} })).name;
  if (!name) {
    byId("joining").hidden = false;
    byId("naming").showModal();
    return false;
  }
  localStorage.setItem(stored(), name);
  given.set("name", name);
  return true;
}

byId("naming").addEventListener("submit", ({ target }) => localStorage.setItem(stored(), new FormData(target).get("name")));
byId("naming").addEventListener("close", () => project.annotator || byId("naming").showModal());
