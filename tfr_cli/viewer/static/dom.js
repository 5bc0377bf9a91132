// Makes elements. A string always becomes text, and never markup.

export const byId = (id) => document.getElementById(id);

export const html = (tag, properties, ...children) =>
  filled(document.createElement(tag), properties, children);

export const svg = (tag, properties, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

export const button = (label, onclick, properties) =>
  html("button", { type: "button", onclick, ...properties }, label);

function filled(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "class") element.setAttribute(name, [value].flat().filter(Boolean).join(" "));
    else if (isGiven(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are opened, and null and false are left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isGiven));
  return element;
}

const isGiven = (value) => value !== null && value !== undefined && value !== false;

export const grouped = (count) => count.toLocaleString("en-US");

export function plural(count, noun, several = `${noun}s`) {
  return `${grouped(count)} ${count === 1 ? noun : several}`;
}

/** Damage, a warning or an error, as the server words it. */
export function problemCard(problem, ...more) {
  return html(
    "div",
    { class: ["problem", problem.severity] },
    problem.code && html("code", { class: "flag" }, problem.code),
    problem.place && html("span", { class: "muted" }, `${problem.place}: `),
    problem.message,
    problem.repeats > 1 && ` (${grouped(problem.repeats)} times in all)`,
    problem.hint && html("small", {}, problem.hint),
    more,
  );
}

/** Opens a dialog that a click beside it closes. */
export function showDialog(dialog) {
  dialog.onmousedown = (event) => {
    const { left, right, top, bottom } = dialog.getBoundingClientRect();
    const { clientX: x, clientY: y } = event;
    if (event.target === dialog && (x < left || x > right || y < top || y > bottom)) dialog.close();
  };
  if (!dialog.open) dialog.showModal();
}
