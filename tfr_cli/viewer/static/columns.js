// The columns that have been seen, which of them are shown, and the dialog that chooses.

import { button, byId, fill, html, showDialog } from "./dom.js";
import { go, view } from "./view.js";

const MOST_SHOWN = 60; // The server sends no more cells, unless the columns are named.

/** By name: `written` as a filter names it, `isListed`, `isMainImage`, and its `summary`. */
export const columns = new Map();

/** Whether the statistics are complete, so that a column without a summary will get none. */
export let isTallied = false;

let hasSeenRows = false;
let singleValued = new Set();

function known(name, written) {
  if (!columns.has(name)) columns.set(name, { name, written });
  return columns.get(name);
}

export function learnFromRows(rows) {
  // The records have the columns' own order, but the sorted statistics may have come first.
  const later = hasSeenRows ? [] : [...columns.values()];
  if (!hasSeenRows) columns.clear();
  hasSeenRows ||= rows.length > 0;
  for (const row of rows) {
    for (const [name, written] of row.names) known(name, written);
    for (const [name, cell] of row.cells) {
      columns.get(name).isListed ||= cell.isListed;
    }
    if (row.picture) known(row.picture.column).isMainImage = true;
  }
  for (const column of later) Object.assign(known(column.name), column);
}

export function learnFromProgress(progress) {
  singleValued = new Set(progress.singleValued);
  isTallied = progress.isDone;
  for (const summary of progress.columns ?? []) {
    const column = known(summary.name, summary.written);
    column.summary = summary;
    column.hasSeveral ||= summary.hasSeveral;
  }
}

export function forgetSummaries() {
  isTallied = false;
  for (const column of columns.values()) column.summary = null;
}

/** The names to ask the server for. None stands for all. */
export function wantedNames() {
  if (view.column.length) return view.column;
  return columns.size > MOST_SHOWN ? [...columns.keys()].slice(0, MOST_SHOWN) : [];
}

export function shownColumns() {
  const names = wantedNames().length ? wantedNames() : [...columns.keys()];
  const shown = names.map((name) => columns.get(name)).filter(Boolean);
  const rank = (one) => (one.isMainImage ? 0 : /instruction/.test(one.name) ? 1 : 2);
  return shown.sort((one, other) => rank(one) - rank(other));
}

/** A condition on each value of a column, as one on the record. */
export function onRecord(name, condition) {
  const { hasSeveral, isListed = true } = columns.get(name) ?? {};
  return hasSeveral || (isListed && !singleValued.has(name)) ? `any(${condition})` : condition;
}

export function chooseColumns() {
  const shown = new Set(shownColumns().map((column) => column.name));
  const labels = [...columns.keys()].map((name) =>
    html(
      "label",
      {},
      html("input", { type: "checkbox", value: name, checked: shown.has(name) }),
      name,
    ),
  );
  const apply = () => {
    const chosen = labels.map((label) => label.firstChild).filter((box) => box.checked);
    const isUsual = chosen.length === columns.size && columns.size <= MOST_SHOWN;
    if (chosen.length) go({ column: isUsual ? [] : chosen.map((box) => box.value) });
  };
  const checkAll = (checked) => {
    for (const label of labels) if (!label.hidden) label.firstChild.checked = checked;
    apply();
  };
  const search = ({ target }) => {
    for (const label of labels) {
      label.hidden = !label.textContent.toLowerCase().includes(target.value.toLowerCase());
    }
  };
  fill(
    byId("columns"),
    html(
      "div",
      { class: "row" },
      html("input", {
        placeholder: "Find a column",
        "aria-label": "Find a column",
        oninput: search,
      }),
      button("All", () => checkAll(true)),
      button("None", () => checkAll(false)),
      button("Done", () => byId("columns").close()),
    ),
    html("div", { class: "choices", onchange: apply }, labels),
  );
  showDialog(byId("columns"));
}
