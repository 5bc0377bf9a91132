// One record, whole, in a panel over the list.

import { breachList } from "./cells.js";
import { button, byId, fill, grouped, html, problemCard, showDialog } from "./dom.js";
import { EpisodePlayer } from "./episode.js";
import { holdsRow, pointAt, showPage } from "./list.js";
import { boxFaults, picture } from "./picture.js";
import { address, ask, fetchBlob, orShow } from "./server.js";
import { tree } from "./tree.js";
import { choice, go, note, view } from "./view.js";

const panel = byId("record");
let asking = null;
let shownRow = null;
let player = null;

panel.addEventListener("close", () => {
  if (panel.open) return;
  asking?.abort();
  fill(panel);
  if (view.record === null) return;
  if (history.state?.opensRecord) {
    addEventListener("popstate", returnToList, { once: true });
    history.back(); // Or the next Back would seem to do nothing.
  } else {
    note({ record: null, item: 0 });
    returnToList();
  }
});

function returnToList() {
  if (shownRow !== null && !holdsRow(shownRow)) showPage(shownRow);
  if (shownRow !== null) pointAt(shownRow);
  byId("list").focus();
}

export const isRecordOpen = () => panel.open;
export const episodePlayer = () => (panel.open ? player : null);

/** Shows the record that the view names, or none. */
export function showRecord() {
  if (view.record === null) return panel.close();
  shownRow = null;
  fill(panel, heading(`Record ${view.record}`), waiting());
  run(async (signal) => {
    const { row, position } = await ask("find", { ...choice(), position: view.record }, signal);
    if (position === view.record) await load(row + view.item, signal);
    else showAbsence(row, position);
  });
}

/** Opens a row of the list, as a new entry of the history. */
export function openRow(row) {
  history.pushState({ opensRecord: true }, "", location.href);
  shownRow = row;
  fill(panel, heading("Record"), waiting());
  run((signal) => load(row, signal));
}

export function stepRecord(step) {
  if (shownRow === null || shownRow + step < 0) return;
  const row = shownRow + step;
  shownRow = row;
  run(async (signal) => {
    const page = await ask("rows", { ...choice(), start: row, count: 1 }, signal);
    shownRow = page.rows.length ? row : Math.max(row - step, 0);
    await load(shownRow, signal);
  });
}

function run(work) {
  asking?.abort();
  asking = new AbortController();
  showDialog(panel);
  const showProblem = (problem) => fill(panel, heading("Record"), problemCard(problem));
  work(asking.signal).catch(orShow(showProblem));
}

const waiting = () =>
  html("div", { class: "edge" }, html("span", { class: "spinner" }), "Loading…");

function heading(title, place, download) {
  const step = (label, by, name) =>
    button(label, () => stepRecord(by), { "aria-label": name, disabled: shownRow === null });
  return html(
    "div",
    { class: "heading" },
    html("div", {}, html("h2", {}, title), place && html("small", {}, place)),
    download && html("a", { href: download, download: true }, "Download as JSON"),
    step("‹", -1, "Previous record"),
    step("›", 1, "Next record"),
    button("✕", () => panel.close(), { "aria-label": "Close" }),
  );
}

function showAbsence(row, position) {
  const isNarrowed = view.where || view.broken;
  const cause = isNarrowed
    ? "is not among the chosen records"
    : "is damaged, left out, or past the end";
  const widen = () => go({ where: "", broken: false, from: 0 });
  const showNext = () => go({ record: position, item: 0 });
  fill(
    panel,
    heading(`Record ${view.record}`),
    html(
      "div",
      { class: "empty" },
      html("h2", {}, `Record ${view.record} ${cause}`),
      row !== null && button(`Show record ${position}, the next`, showNext),
      isNarrowed && button("Show it without the filter", widen),
    ),
  );
}

async function load(row, signal) {
  const found = await ask("record", { ...choice(), row }, signal);
  shownRow = row;
  note({ record: found.position, item: found.item });
  const record = access(row, found.breaches, signal);
  const spots = [`record ${grouped(found.record)}`];
  if (found.offset !== null) spots.push(`offset ${grouped(found.offset)}`);
  const title = `Record ${found.position}${found.item ? `, item ${found.item}` : ""}`;
  player = found.episode && new EpisodePlayer(found.episode, record);
  const body = html(
    "div",
    { class: ["body", found.picture && "beside"], tabindex: -1 },
    found.breaches.length > 0 && html("div", { class: "breaches" }, breachList(found.breaches)),
    found.picture && scene(found.picture, record),
    player?.element,
    tree(found.tree, record),
  );
  fill(panel, heading(title, `${found.file}: ${spots.join(", ")}`, record.urlOf([])), body);
  body.focus();
}

/** The ways to get more of a record. They end with `signal`. */
function access(row, breaches, signal) {
  const asked = { ...choice(), row };
  const urlOf = (path) => address("value", { ...asked, path });
  const blobs = new Map();
  const fetchOnce = async (url) => {
    const local = URL.createObjectURL(await fetchBlob(url, signal));
    signal.addEventListener("abort", () => URL.revokeObjectURL(local));
    return local;
  };
  const blobOf = (path) => {
    const url = urlOf(path);
    if (!blobs.has(url)) blobs.set(url, fetchOnce(url));
    return blobs.get(url);
  };
  const nodeAt = (path, start) => ask("node", { ...asked, path, start }, signal);
  return { breaches, urlOf, blobOf, nodeAt };
}

function scene(shown, record) {
  const stage = picture(shown, record.urlOf);
  const layer = (name, count) => {
    const onchange = ({ target }) => stage.classList.toggle(`without-${name}`, !target.checked);
    const box = html("input", { type: "checkbox", checked: true, onchange });
    return count > 0 && html("label", {}, box, `${name} (${count})`);
  };
  const classes = new Map(shown.boxes.map(({ label, colour }) => [label, colour]));
  const legend = [...classes].map(
    ([label, colour]) => label && html("span", { class: `legend c${colour}` }, label),
  );
  const layers = [layer("boxes", shown.boxes.length), layer("masks", shown.masks.length)];
  return html(
    "section",
    { class: "scene" },
    stage,
    html("div", { class: "row" }, layers, legend, boxFaults(shown)),
  );
}
