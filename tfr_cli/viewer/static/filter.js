// The filter's box: completion of names, and marks on a mistake.

import { columns, onRecord } from "./columns.js";
import { byId, fill, html, problemCard } from "./dom.js";
import { ask, orShow } from "./server.js";
import { go, view } from "./view.js";

const CHECK_AFTER_MS = 350;
const MOST_SUGGESTIONS = 12;
const QUOTED = /"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|`[^`]*`/g;

const input = byId("where");
const list = byId("suggestions");
let about;
let checking;
let suggestions = [];
let active = -1;

export function startFilter(dataset) {
  about = dataset;
  input.addEventListener("input", onInput);
  input.addEventListener("keydown", onKey);
  input.addEventListener("blur", () => suggest([]));
  input.addEventListener("scroll", followScroll);
  byId("clear").addEventListener("click", () => setFilter(""));
  byId("filter").addEventListener("submit", (event) => {
    event.preventDefault();
    suggest([]);
    check(() => setFilter(input.value.trim()));
  });
}

function setFilter(where) {
  if (where === view.where) showFilter();
  else go({ where, from: 0, record: null, item: 0 });
}

export function showFilter() {
  clearTimeout(checking);
  input.value = view.where;
  byId("clear").hidden = !view.where;
  showMistake(null);
}

export const canFilter = (condition) => Boolean(condition) && about.clicksFilter;

/** Narrows the filter by a condition on the values of a column. */
export const filterByValues = (name, condition) => filterBy(onRecord(name, condition));

export function filterBy(condition) {
  const needsBrackets = /\b(or|if)\b/.test(view.where.replace(QUOTED, ""));
  const earlier = needsBrackets ? `(${view.where})` : view.where;
  if (!view.where.split(" and ").includes(condition) || needsBrackets) {
    setFilter(earlier ? `${earlier} and ${condition}` : condition);
  }
}

function onInput() {
  byId("clear").hidden = !input.value;
  showMistake(null);
  suggest(completions());
  clearTimeout(checking);
  checking = setTimeout(() => suggestions.length || check(() => {}), CHECK_AFTER_MS);
}

function check(ifSound) {
  const where = input.value;
  const isCurrent = () => where === input.value;
  clearTimeout(checking);
  if (!where.trim()) return ifSound();
  ask("check", { where })
    .then(({ names }) => {
      if (!isCurrent()) return;
      const name = names.find(isUnknown);
      if (name) showMistake({ severity: "warning", message: `No record so far has '${name}'.` });
      ifSound();
    })
    .catch(orShow((problem) => isCurrent() && showMistake(problem)));
}

const isUnknown = (name) =>
  !columns.has(name) && ![...columns.keys()].some((known) => known.startsWith(`${name}/`));

/** Shows an error under the box, and marks its place in the text. */
export function showMistake(problem) {
  byId("mistake").hidden = !problem;
  input.setAttribute("aria-invalid", problem?.severity === "error");
  const message = problem?.message.replace(/^--where: /, "").replace(/^--where/, "The filter");
  fill(byId("mistake"), problem && problemCard({ ...problem, message }));
  const letters = [...input.value, " "];
  const [start, stop] = (problem && placeOf(problem)) ?? [0, 0];
  fill(
    byId("filter-marks"),
    letters.slice(0, start).join(""),
    stop > start && html("mark", {}, letters.slice(start, stop).join("")),
    letters.slice(stop).join(""),
  );
  followScroll();
}

function followScroll() {
  byId("filter-marks").scrollLeft = input.scrollLeft;
}

/** The letters to mark: those over the server's carets, or else the name that it quotes. */
function placeOf({ marks = [], message }) {
  const lettersBefore = (index) => [...input.value.slice(0, index)].length;
  if (marks.length === 2) {
    const [line, carets] = marks;
    const index = input.value.indexOf(line.replace(/^…|…$/g, ""));
    const start = lettersBefore(index) + carets.indexOf("^") - Number(line.startsWith("…"));
    return index < 0 ? null : [start, start + carets.trim().length];
  }
  const name = message.match(/(?:names|has) '(.+?)'/)?.[1];
  const words = name ? [...input.value.matchAll(/"[^"]*"|'[^']*'|`[^`]*`|[\p{L}\p{N}_]+/gu)] : [];
  const word = words.find(([text]) => text === name || text === `\`${name}\``);
  return word && [lettersBefore(word.index), lettersBefore(word.index + word[0].length)];
}

/** The start of a name just before the caret, with any backtick. Nothing inside a text. */
function typedName() {
  const before = input.value.slice(0, input.selectionStart);
  const last = [...before.matchAll(QUOTED)].at(-1);
  const rest = last ? before.slice(last.index + last[0].length) : before;
  return rest.match(/`.*$|[\p{L}_][\p{L}\p{N}_/]*$/u)?.[0] ?? "";
}

function completions() {
  const typed = typedName();
  if (!typed || ["and", "or", "not", "in", "is", "if"].includes(typed)) return [];
  const start = typed.replace("`", "").toLowerCase();
  const rank = (column) => Number(!column.name.toLowerCase().startsWith(start));
  const names = [...columns.values()]
    .filter((column) => column.written && column.name.toLowerCase().includes(start))
    .sort((one, other) => rank(one) - rank(other))
    .map((column) => ({ text: column.written, about: column.summary?.about ?? "" }));
  const functions = about.functions
    .filter((name) => name.startsWith(typed))
    .map((name) => ({ text: `${name}(`, about: "function" }));
  return [...names, ...functions].filter((one) => one.text !== typed).slice(0, MOST_SUGGESTIONS);
}

function suggest(found, chosen = -1) {
  [suggestions, active] = [found, chosen];
  const options = found.map((one, at) => {
    const onmousedown = (event) => {
      event.preventDefault(); // The box keeps the focus.
      complete(one);
    };
    const properties = { role: "option", "aria-selected": String(at === active), onmousedown };
    return html("div", properties, html("code", {}, one.text), html("small", {}, one.about));
  });
  fill(list, options).hidden = !found.length;
  input.setAttribute("aria-expanded", found.length > 0);
}

function complete({ text }) {
  const caret = input.selectionStart;
  input.setRangeText(text, caret - typedName().length, caret, "end");
  suggest([]);
}

function onKey(event) {
  const count = suggestions.length;
  if (event.key === "Escape") {
    if (count) suggest([]);
    else byId("list").focus();
  } else if (count && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
    const step = event.key === "ArrowDown" ? active + 1 : Math.max(active, 0) + count - 1;
    suggest(suggestions, step % count);
  } else if (count && (event.key === "Tab" || (event.key === "Enter" && active >= 0))) {
    complete(suggestions[Math.max(active, 0)]);
  } else {
    return;
  }
  event.preventDefault();
}
