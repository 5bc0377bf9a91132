// The two ways to lay the list out. Each gives its element, and the elements of one row.

import { breachesOf, breachList, cellValues } from "./cells.js";
import { isTallied, shownColumns } from "./columns.js";
import { button, fill, grouped, html, plural, problemCard } from "./dom.js";
import { canFilter, filterBy, filterByValues } from "./filter.js";
import { boxFaults, lonePicture, picture } from "./picture.js";
import { address } from "./server.js";
import { choice, link, view } from "./view.js";

const CAPTION_LINES = 3;

const valueAddresses = (row) => (path) => address("value", { ...choice(), row: row.row, path });

const recordLink = (row) =>
  html("a", { href: link({ record: row.position, item: 0 }), tabindex: -1 }, String(row.position));

export class Table {
  constructor() {
    this.columns = shownColumns();
    this.heads = this.columns.map(() => html("th", { scope: "col" }));
    this.body = html("tbody");
    const head = html("thead", {}, html("tr", {}, html("th", { scope: "col" }, "#"), this.heads));
    this.element = html("table", { class: "records" }, head, this.body);
    this.showSummaries();
  }

  showSummaries() {
    for (const [at, column] of this.columns.entries()) fill(this.heads[at], columnHead(column));
  }

  across(...children) {
    const cell = html("td", { colspan: this.columns.length + 1 }, html("div", {}, children));
    return html("tr", { class: "across" }, cell);
  }

  record(row) {
    const cells = new Map(row.cells);
    return html(
      "tr",
      { class: row.breaches.length && "breaks" },
      html("th", { scope: "row" }, recordLink(row)),
      this.columns.map(({ name }) => tableCell(row, name, cells.get(name))),
    );
  }

  notesAfter(row) {
    return row.breaches.length ? [this.across(breachList(row.breaches))] : [];
  }
}

function tableCell(row, name, cell) {
  const breaches = breachesOf(row.breaches, name);
  const properties = { class: breaches.length && "breaks" };
  if (!cell) return html("td", properties, breaches.length > 0 && "missing");
  const urlOf = valueAddresses(row);
  if (cell.audio) {
    const audio = html("audio", { src: urlOf(cell.audio), controls: true, preload: "none" });
    return html("td", properties, audio);
  }
  if (cell.image) {
    const main = row.picture.column === name && row.picture;
    const shown = main ? picture(main, urlOf) : lonePicture(cell.image, cell.isMask, urlOf);
    const count = cell.count > 1 && html("small", {}, plural(cell.count, "image"));
    return html("td", properties, shown, count, main && boxFaults(main));
  }
  const isLong = cell.values.reduce((sum, value) => sum + value.text.length, 0) > 100;
  const values = cellValues(name, cell, breaches);
  return html("td", properties, html("div", { class: ["values", isLong && "long"] }, values));
}

function columnHead({ name, written, summary }) {
  const bars = summary?.bars ?? [];
  const highest = Math.max(...bars.map((bar) => bar.count), 1);
  const drawn = bars.map(({ count, label, condition, isTail }) => {
    const block = html("span", { class: isTail && "tail" });
    block.style.height = count ? `${Math.max((100 * count) / highest, 4)}%` : 0;
    const disabled = !(count && canFilter(condition));
    const properties = { title: label, "aria-label": label, disabled, tabindex: -1 };
    return button(block, () => filterByValues(name, condition), properties);
  });
  const missing = () => filterBy(`${written} is None`);
  const flag = { class: "flag", disabled: !canFilter(written), tabindex: -1 };
  return [
    html(
      "code",
      { title: name },
      name.split(/(?<=\/)/).map((part) => [part, html("wbr")]),
    ),
    html("small", { title: summary?.about }, summary?.about ?? (isTallied ? "" : "…")),
    summary?.missing && button(`${summary.missing} missing`, missing, flag),
    summary?.odd && html("span", { class: "flag" }, summary.odd),
    html("div", { class: "bars" }, drawn),
    html(
      "div",
      { class: "axis" },
      (summary?.axis ?? []).map((end) => html("span", { title: end }, end)),
    ),
  ];
}

/** Lower for a column that is likelier to say what a picture is of. */
function tellingRank({ name }) {
  const patterns = [/class\/text|instruction|caption/, /label|class/, /text|name|id$/, /^/];
  return patterns.findIndex((pattern) => pattern.test(name));
}

export class Gallery {
  constructor() {
    this.columns = shownColumns();
    this.heads = html("div", { class: "heads" });
    this.body = html("div", { class: "gallery" });
    this.element = html("div", {}, this.heads, this.body);
    this.showSummaries();
  }

  showSummaries() {
    const charted = this.columns.filter(({ summary }) => summary?.bars.length);
    charted.sort((one, other) => tellingRank(one) - tellingRank(other));
    const { scrollLeft } = this.heads;
    fill(
      this.heads,
      charted.map((column) => html("div", {}, columnHead(column))),
    );
    this.heads.scrollLeft = scrollLeft;
  }

  across(...children) {
    return html("div", { class: "across" }, children);
  }

  record(row) {
    const frames = row.picture?.frames > 1 && `▶ ${grouped(row.picture.frames)} steps`;
    return html(
      "figure",
      { class: row.breaches.length && "breaks" },
      row.picture
        ? picture(row.picture, valueAddresses(row))
        : html("div", { class: "stage muted" }, "no image"),
      html(
        "figcaption",
        {},
        html("div", { class: "row" }, recordLink(row), frames && html("small", {}, frames)),
        this.captionLines(row),
        boxFaults(row.picture ?? {}),
        breachList(row.breaches),
      ),
    );
  }

  notesAfter() {
    return [];
  }

  /** Unless columns are chosen, those that say what the picture is of come first. */
  captionLines(row) {
    const cells = new Map(row.cells);
    const shown = this.columns.filter(({ name }) => cells.get(name)?.values.length);
    const lines = view.column.length
      ? shown
      : shown.sort((a, b) => tellingRank(a) - tellingRank(b));
    return lines.slice(0, view.column.length || CAPTION_LINES).map(({ name }) => {
      const cell = cells.get(name);
      const [first] = cell.values;
      // An episode repeats its instruction at each step.
      const isRepeated = row.picture?.frames > 1 && cell.values.every((v) => v.text === first.text);
      const brief = isRepeated ? { count: 1, values: [first] } : cell;
      const label = html("span", { class: "muted" }, `${name.split("/").at(-1)} `);
      const isProse = first.is === "text" && first.text.includes(" ");
      const values = cellValues(name, brief, breachesOf(row.breaches, name));
      const properties = { class: ["caption", isProse && "sentence"], title: name };
      return html("div", properties, !isProse && label, values);
    });
  }
}

/** All the elements of a row: the damage before it, the record, and what it breaks. */
export function elementsOf(layout, row) {
  const before = row.problems.map((problem) => layout.across(problemCard(problem)));
  if (!row.isRead) return before;
  const record = layout.record(row);
  record.dataset.row = row.row;
  return [...before, record, ...layout.notesAfter(row)];
}
