// The pieces that the table, the gallery and a record's tree share.

import { grouped, html } from "./dom.js";
import { canFilter, filterByValues } from "./filter.js";

const LONGEST_CLICKED = 48; // A click on a longer text opens its record.

/** The breaches of the contract that name a column. */
export const breachesOf = (breaches, name) => breaches.filter((one) => one.columns.includes(name));

/** Whether a breach is of this very value. The server may have cut a long one short. */
const isBlamed = (value, breaches) =>
  breaches.some(({ value: text }) => text !== null && value.text.split(" (")[0] === text);

/** Values with commas between them. A click on a short one filters by it. */
export function valueList(name, values, breaches) {
  return values.map((value, at) => {
    const classes = ["value", value.is, isBlamed(value, breaches) && "blamed"];
    const isClicked = canFilter(value.condition) && value.text.length <= LONGEST_CLICKED;
    const filter = (event) => {
      event.stopPropagation();
      filterByValues(name, value.condition);
    };
    const title = `Filter by ${value.condition}`;
    return [
      at > 0 && html("span", { class: "muted" }, ", "),
      isClicked
        ? html("span", { class: classes, title, role: "button", onclick: filter }, value.text)
        : html("span", { class: classes }, value.text),
    ];
  });
}

/** The first values of a cell, and how many more it has. */
export function cellValues(name, cell, breaches) {
  if (!cell.count) return html("span", { class: "muted" }, cell.isListed ? "[ ]" : "null");
  const more = cell.count - cell.values.length;
  return [
    cell.shape && html("span", { class: "muted" }, `${cell.shape} `),
    valueList(name, cell.values, breaches),
    more > 0 && html("span", { class: "muted" }, cell.shape ? " …" : ` … ${grouped(more)} more`),
  ];
}

export const breachList = (breaches) =>
  breaches.map((breach) => html("div", { class: "breach" }, breach.message));
