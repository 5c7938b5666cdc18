// Requests to the server, and what it last said of the project.

export const given = new URLSearchParams(location.search);
const TIMEOUT_MS = 15000;

export const project = { labels: [], scheme: "spans" };

export class Refusal extends Error {}

export async function request(path, { body, query = {}, timeout = TIMEOUT_MS } = {}) {
  const headers = { "Content-Type": "application/json" };
  if (given.has("token")) headers.Authorization = `Bearer ${given.get("token")}`;
  // The server checks these, so that no answer goes to another project or under another name.
  const known = { project: project.identity ?? "", tab: project.annotator ?? "" };
  const search = new URLSearchParams({ name: given.get("name") ?? "", ...known, ...query });
  const response = await fetch(`api/${path}?${search}`, {
    method: body ? "POST" : "GET",
    body: JSON.stringify(body),
    headers,
    signal: AbortSignal.timeout(timeout),
  }).catch(() => {
    throw new Error("the server cannot be reached");
  });
  const reply = await response.json().catch(() => null);
  if (response.ok && reply) return reply;
  // Sending these again cannot help. Any other failure may pass.
  const Failure = [400, 413, 422].includes(response.status) ? Refusal : Error;
  throw new Failure(reply?.detail ?? `the server answered with ${response.status}`);
}

export function learn(state) {
  const relabelled = String(state.labels) !== String(project.labels);
  Object.assign(project, state);
  dispatchEvent(new CustomEvent("project", { detail: { relabelled } }));
}
