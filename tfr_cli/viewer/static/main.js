// Joins the parts of the page to the view, the buttons and the keyboard.

import { chooseColumns } from "./columns.js";
import { byId, fill, html, problemCard, showDialog } from "./dom.js";
import { showFilter, showMistake, startFilter } from "./filter.js";
import * as list from "./list.js";
import { episodePlayer, isRecordOpen, openRow, showRecord, stepRecord } from "./record.js";
import { ask, orShow, watchServer } from "./server.js";
import { knownRows, showStatus, startStatus } from "./status.js";
import { choice, go, onChange, view } from "./view.js";

const toTheStart = { from: 0, record: null, item: 0 };
const showLayout = (layout) => go({ layout });

const LIST_KEYS = {
  ArrowDown: () => list.moveCursor(1),
  ArrowUp: () => list.moveCursor(-1),
  j: () => list.moveCursor(0, 1),
  k: () => list.moveCursor(0, -1),
  Enter: list.openCursor,
  n: () => list.turnPage(true),
  p: () => list.turnPage(false),
  Home: () => list.showPage(0),
  End: () => list.showPage(knownRows() - 1 - Math.min(9, knownRows() - 1)),
  "/": () => byId("where").focus(),
  g: () => byId("go-to").focus(),
  t: () => showLayout(list.isGallery() ? "table" : ""),
  c: chooseColumns,
  "?": () => showDialog(byId("help")),
};
const GALLERY_KEYS = { ...LIST_KEYS, ArrowRight: LIST_KEYS.j, ArrowLeft: LIST_KEYS.k };
const RECORD_KEYS = {
  ArrowRight: () => stepRecord(1),
  ArrowLeft: () => stepRecord(-1),
  j: () => stepRecord(1),
  k: () => stepRecord(-1),
};
const EPISODE_KEYS = {
  ...RECORD_KEYS,
  " ": () => episodePlayer().toggle(),
  ".": () => episodePlayer().pauseAt(episodePlayer().step + 1),
  ",": () => episodePlayer().pauseAt(episodePlayer().step - 1),
};

function onKey(event) {
  const { key, target } = event;
  const isPress = (key === "Enter" || key === " ") && target.matches("button, a, summary");
  const isOwnKey = key.startsWith("Arrow") || (key === " " && target.type === "checkbox");
  const isTyping =
    target.matches("input:not([type]), select") ||
    (target.matches("input, audio, video") && isOwnKey);
  if (event.ctrlKey || event.metaKey || event.altKey || isPress || isTyping) return;
  if (document.querySelector(".popup[open]")) return;
  const inRecord = episodePlayer() ? EPISODE_KEYS : RECORD_KEYS;
  const inList = list.isGallery() ? GALLERY_KEYS : LIST_KEYS;
  const action = (isRecordOpen() ? inRecord : inList)[key];
  if (!action) return;
  event.preventDefault();
  action();
}

/** Shows the list from just before a position, so that damage there is in sight. */
function showPosition(position) {
  ask("find", { ...choice(), position })
    .then(({ row }) => list.showPage((row ?? knownRows()) - 2))
    .catch(orShow(showMistake));
}

function goToRecord(event) {
  event.preventDefault();
  const input = byId("go-to");
  const digits = input.value.replace(/[\s,_#]/g, "");
  input.setAttribute("aria-invalid", !/^\d{1,15}$/.test(digits));
  if (!/^\d{1,15}$/.test(digits)) return;
  input.value = "";
  go({ record: Number(digits), item: 0 });
}

function showDataset(about) {
  document.title = `${about.title} · tfr view`;
  fill(byId("title"), html("bdi", { dir: "ltr" }, about.title)).title = about.title;
  const options = about.options && html("span", {}, html("code", {}, about.options));
  fill(
    byId("facts"),
    about.facts.map((fact) => html("span", {}, fact)),
    options,
  );
  const splits = about.splits.length > 1 ? [...about.splits, "all"] : about.splits;
  fill(
    byId("split"),
    splits.map((name) => html("option", { value: name }, name)),
  );
  byId("split").hidden = !splits.length;
  byId("broken").hidden = !about.hasContract;
}

function listen() {
  const clicks = {
    broken: () => go({ broken: !view.broken, ...toTheStart }),
    "columns-button": chooseColumns,
    "table-button": () => showLayout("table"),
    "gallery-button": () => showLayout(""),
    "help-button": LIST_KEYS["?"],
    "previous-page": LIST_KEYS.p,
    "next-page": LIST_KEYS.n,
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
  byId("split").addEventListener("change", ({ target }) =>
    go({ split: target.value, ...toTheStart }),
  );
  byId("go").addEventListener("submit", goToRecord);
  document.addEventListener("keydown", onKey);
}

function start(about) {
  const show = (hasChanged) => {
    const isNewChoice = hasChanged("split", "where", "broken");
    byId("split").value = view.split || about.split;
    byId("broken").setAttribute("aria-pressed", view.broken);
    if (isNewChoice) showFilter();
    if (isNewChoice || hasChanged("from", "layout", "column")) list.showList();
    if (isNewChoice) showStatus();
    if (isNewChoice || hasChanged("record", "item")) showRecord();
  };
  showDataset(about);
  startFilter(about);
  list.startList(openRow);
  startStatus(about, showPosition);
  listen();
  onChange(show);
  show(() => true);
  watchServer();
}

ask("about").then(
  start,
  orShow((problem) => fill(byId("list"), problemCard(problem))),
);
