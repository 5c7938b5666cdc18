// Building elements. Strings become text nodes and are never parsed, so users' text stays text.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

export function drawing(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flat());
  return made;
}

export function button(text, key, action, className = "") {
  const onclick = (event) => {
    // After a click, Enter should accept the answer, and not press this again.
    if (event.detail) event.currentTarget.blur();
    action();
  };
  return element("button", { type: "button", className, onclick }, key && element("kbd", {}, key), text);
}

export function table(rows) {
  const line = ([head, ...cells]) =>
    element("tr", {}, element("th", {}, head), cells.map((cell) => element("td", {}, cell)));
  return element("table", {}, rows.map(line));
}

const alerts = new Map();

// With no text, the alert of that name is cleared.
export function alert(name, text, ...buttons) {
  if (text && alerts.get(name)?.firstChild.data === text) return;
  if (text) alerts.set(name, element("p", {}, text, buttons));
  else alerts.delete(name);
  byId("alerts").replaceChildren(...alerts.values());
}
