// The list of records: it pages, scrolls on and back, and has a cursor for the keyboard.

import { columns, learnFromRows, shownColumns, wantedNames } from "./columns.js";
import { button, byId, fill, grouped, html, problemCard } from "./dom.js";
import { showMistake } from "./filter.js";
import { elementsOf, Gallery, Table } from "./layouts.js";
import { ask, orShow } from "./server.js";
import { choice, go, note, view } from "./view.js";

export const PAGE = 50;
const MOST_HELD = 6 * PAGE;
const LOAD_WITHIN_PX = 600;

const scroller = byId("list");
const above = html("div", { class: "edge" });
const below = html("div", { class: "edge" });
let layout;
let rows = []; // Each with its `elements`.
let first = 0; // The row at which those begin.
let ending = null; // Once the last row is held: the problems after it.
let loading = null;
let isHalted = false;
let cursor = null;
let hasImages = false;
let openRow;

export function startList(open) {
  openRow = open;
  scroller.addEventListener("click", onClick);
  scroller.addEventListener("scroll", onScroll, { passive: true });
  const wantsEarlier = (event) => event.deltaY < 0 && scroller.scrollTop === 0 && loadEarlier();
  scroller.addEventListener("wheel", wantsEarlier, { passive: true });
}

export const isGallery = () => hasImages && view.layout !== "table";

/** Shows the page that the view begins at. */
export function showList() {
  loading?.abort();
  [rows, first, ending, loading, isHalted, layout] = [[], view.from, null, null, false, null];
  fill(above);
  fill(scroller, above, below);
  showPlace();
  loadLater();
}

export function haltList() {
  if (!loading) return;
  loading.abort();
  [loading, isHalted] = [null, true];
  fill(below, "Stopped.");
}

export function resumeList() {
  isHalted = false;
  loadIfNear();
}

export function showSummaries() {
  if (layout && !hasTheRightLayout()) layOut();
  else layout?.showSummaries();
}

/** Asks until `count` rows have come or the list has ended, and gives each answer to `take`. */
async function load(start, count, take) {
  loading = new AbortController();
  const { signal } = loading;
  for (let got = 0; got < count; ) {
    const column = wantedNames();
    const asked = { ...choice(), start: start + got, count: count - got, column };
    const page = await ask("rows", asked, signal);
    learnFromRows(page.rows);
    if (String(column) !== String(wantedNames())) continue; // These rows have changed the choice.
    hasImages ||= page.rows.some((row) => row.picture);
    got = page.isLast ? count : got + page.rows.length;
    take(page);
  }
  loading = null;
}

function loadLater() {
  if (loading || ending || isHalted) return;
  fill(below, html("span", { class: "spinner" }), view.where ? "Searching…" : "Loading…");
  load(first + rows.length, PAGE, append).then(afterLoading, orShow(showFailure));
}

function loadEarlier() {
  if (loading || !first) return Promise.resolve();
  const count = Math.min(first, PAGE);
  const earlier = [];
  return load(first - count, count, (page) => earlier.push(...page.rows)).then(
    () => prepend(earlier),
    orShow(showFailure),
  );
}

function append(page) {
  rows.push(...page.rows);
  if (page.isLast) ending = page.problems;
  if (hasTheRightLayout()) layout.body.append(...page.rows.flatMap(draw));
  else layOut();
  if (rows.length > MOST_HELD) keepingPlace(() => drop(rows.splice(0, rows.length - MOST_HELD)));
  first = rows[0]?.row ?? first;
  showEdges();
}

function prepend(earlier) {
  keepingPlace(() => {
    rows.unshift(...earlier);
    first = rows[0]?.row ?? 0;
    if (hasTheRightLayout()) layout.body.prepend(...earlier.flatMap(draw));
    else layOut();
    showEdges();
  });
  if (rows.length > MOST_HELD) {
    drop(rows.splice(MOST_HELD));
    ending = null;
    fill(below);
  }
}

function draw(row) {
  row.elements = elementsOf(layout, row);
  recordElement(row)?.classList.toggle("cursor", row.row === cursor);
  return row.elements;
}

function drop(dropped) {
  for (const element of dropped.flatMap((row) => row.elements)) element.remove();
}

const recordElement = (row) => row?.elements?.find((element) => element.dataset.row);

function hasTheRightLayout() {
  const wanted = shownColumns();
  if (!layout || layout instanceof Gallery !== isGallery()) return false;
  return wanted.length === layout.columns.length && wanted.every((c, i) => c === layout.columns[i]);
}

function layOut() {
  const { scrollTop, scrollLeft } = scroller;
  layout = isGallery() ? new Gallery() : new Table();
  layout.body.append(...rows.flatMap(draw));
  fill(scroller, above, layout.element, below).scrollTo(scrollLeft, scrollTop);
  const [shown, all] = [layout.columns.length, columns.size];
  fill(byId("columns-button"), "Columns", shown < all && ` (${shown} of ${grouped(all)})`);
  byId("layouts").hidden = !hasImages;
  byId("table-button").setAttribute("aria-pressed", !isGallery());
  byId("gallery-button").setAttribute("aria-pressed", isGallery());
}

/** Makes a change above the rows in sight, without moving those. */
function keepingPlace(change) {
  const anchor = rowsInSight()[0];
  const top = () => anchor?.elements[0]?.getBoundingClientRect().top ?? 0;
  const before = top();
  change();
  scroller.scrollTop += top() - before;
}

function showEdges() {
  fill(above, first > 0 && rows.length > 0 && button("Show earlier records", loadEarlier));
  if (ending)
    fill(
      below,
      ending.map((problem) => problemCard(problem)),
      !rows.length && nothing(),
    );
  showPlace();
}

function nothing() {
  if (first)
    return ["The list ends before this page. ", button("Go to the start", () => showPage(0))];
  if (view.where) {
    const clear = button("Clear the filter", () => go({ where: "" }));
    return html("div", { class: "empty" }, html("h2", {}, "No record matches"), clear);
  }
  const words = view.broken ? "No record breaks the contract" : "There are no records";
  return html("div", { class: "empty" }, html("h2", {}, words));
}

function afterLoading() {
  if (!ending) fill(below);
  loadIfNear();
}

function showFailure(problem) {
  [loading, isHalted] = [null, true];
  if (view.where) showMistake(problem);
  const back = button("Go back", () => history.back());
  const failed = html("div", { class: "empty" }, html("h2", {}, "The filter has a mistake"), back);
  fill(below, view.where ? failed : problemCard(problem));
}

function loadIfNear() {
  const rest = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  if (rest < LOAD_WITHIN_PX && !(rows.length >= MOST_HELD && !scroller.scrollTop)) loadLater();
}

function rowsInSight() {
  const { top, bottom } = scroller.getBoundingClientRect();
  const head = layout?.element.tHead?.offsetHeight ?? 0;
  return rows.filter((row) => {
    const area = row.elements?.at(-1)?.getBoundingClientRect();
    return area && area.bottom > top + head + 8 && area.top < bottom;
  });
}

function showPlace() {
  const seen = rowsInSight();
  const [top, bottom] = [seen[0]?.row, seen.at(-1)?.row];
  byId("shown").textContent = seen.length ? `#${seen[0].position} to #${seen.at(-1).position}` : "";
  byId("previous-page").disabled = !(top ?? first);
  byId("next-page").disabled = Boolean(ending) && (bottom ?? Infinity) >= first + rows.length - 1;
  return top;
}

let noting;

function onScroll() {
  loadIfNear();
  const top = showPlace();
  clearTimeout(noting); // Browsers limit how often the address may change.
  noting = setTimeout(() => rows.length && note({ from: showPlace() ?? top ?? view.from }), 150);
}

function onClick(event) {
  const element = event.target.closest("[data-row]");
  const isOwn = event.target.closest("audio, button") || event.ctrlKey || event.metaKey;
  if (!element || isOwn || String(getSelection())) return;
  event.preventDefault();
  openRow(Number(element.dataset.row));
}

export function showPage(row) {
  clearTimeout(noting);
  if (Math.max(row, 0) === view.from) showList();
  else go({ from: Math.max(row, 0) });
}

/** Turns by as many rows as are in sight, so that none is passed over. */
export function turnPage(forwards) {
  const seen = rowsInSight();
  if (byId(forwards ? "next-page" : "previous-page").disabled) return;
  if (!seen.length) return forwards || showPage(first - PAGE);
  const { bottom } = scroller.getBoundingClientRect();
  const cut = seen.find((row) => row.elements.at(-1).getBoundingClientRect().bottom > bottom);
  const step = Math.max((cut?.row ?? seen.at(-1).row + 1) - seen[0].row, 1);
  showPage(seen[0].row + (forwards ? step : -step));
}

/** Marks a row, and brings it into sight. */
export function pointAt(row) {
  recordElement(rows[cursor - first])?.classList.remove("cursor");
  cursor = row;
  const element = recordElement(rows[row - first]);
  element?.classList.add("cursor");
  scroller.style.scrollPaddingTop = `${layout?.element.tHead?.offsetHeight ?? 0}px`;
  element?.firstChild.scrollIntoView({ block: "nearest", inline: "nearest" });
  if (isGallery()) element?.scrollIntoView({ block: "nearest" });
}

export const holdsRow = (row) => row >= first && row < first + rows.length;

/** `lines` go down the screen, and `steps` along the list. */
export async function moveCursor(lines, steps = 0) {
  const seen = rowsInSight();
  if (!seen.some((row) => row.row === cursor)) return seen.length && pointAt(seen[0].row);
  const across = isGallery() ? getComputedStyle(layout.body).gridTemplateColumns.split(" ") : [1];
  const wanted = Math.max(cursor + lines * across.length + steps, 0);
  if (wanted < first) await loadEarlier();
  pointAt(Math.min(Math.max(wanted, first), first + rows.length - 1));
}

export function openCursor() {
  const row = holdsRow(cursor ?? -1) ? cursor : rowsInSight()[0]?.row;
  if (row !== undefined) openRow(row);
}
