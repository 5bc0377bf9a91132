// The foot of the page: the count, the background pass, its problems, and the command.

import { forgetSummaries, learnFromProgress } from "./columns.js";
import { button, byId, fill, html, plural, problemCard, showDialog } from "./dom.js";
import { showMistake } from "./filter.js";
import { haltList, resumeList, showSummaries } from "./list.js";
import { ask, orShow } from "./server.js";
import { choice, view } from "./view.js";

let following = null;
let latest = null;
let notes = [];

export function startStatus(about, goToPosition) {
  notes = about.notes;
  byId("stop").addEventListener("click", () => (following ? stop() : resume()));
  byId("problems-button").addEventListener("click", () => showProblems(goToPosition));
  byId("copy").addEventListener("click", async () => {
    await navigator.clipboard.writeText(byId("command").textContent);
    byId("copy").textContent = "Copied";
    setTimeout(() => fill(byId("copy"), "Copy"), 1500);
  });
}

/** How many rows the selection has, as far as is known. */
export const knownRows = () => latest?.rows ?? 0;

/** Begins to follow the selection that the view has chosen. */
export function showStatus() {
  latest = null;
  forgetSummaries();
  byId("count").textContent = view.where || view.broken ? "Searching…" : "Counting…";
  byId("command").textContent = "";
  byId("problems-button").hidden = true;
  follow();
}

function follow() {
  following?.abort();
  following = new AbortController();
  showButton("Stop");
  askUntilDone(following.signal).catch(orShow(showFailure));
}

async function askUntilDone(signal) {
  while (!latest?.isDone) {
    latest = await ask("progress", { ...choice(), tallied: latest?.tallied }, signal);
    learnFromProgress(latest);
    if (latest.columns || latest.isDone) showSummaries();
    show(latest);
  }
  following = null;
  showButton("");
}

function stop() {
  following.abort();
  following = null;
  if (!latest?.isCounted) haltList();
  byId("progress").lastChild.textContent = "stopped";
  showButton("Go on");
}

function resume() {
  follow();
  resumeList();
}

function showButton(label) {
  fill(byId("stop"), label).hidden = !label;
}

function showFailure(problem) {
  following = null;
  showButton("");
  byId("progress").hidden = true;
  byId("count").textContent = view.where ? "The filter has failed" : "Reading has failed";
  showMistake(problem);
}

function show({ rows, isCounted, isDone, share, problems, warnings, command }) {
  const nouns = view.where ? ["match", "matches"] : ["record", "records"];
  const breaking = view.broken ? ` ${rows === 1 ? "breaks" : "break"} the contract` : "";
  byId("count").textContent = `${plural(rows, ...nouns)}${breaking}${isCounted ? "" : " so far"}`;
  const progress = byId("progress");
  progress.hidden = isDone;
  progress.firstChild.value = share;
  progress.lastChild.textContent = `${isCounted ? "histograms " : ""}${Math.floor(100 * share)}%`;
  const count = problems.reduce((sum, problem) => sum + problem.repeats, 0);
  fill(byId("problems-button"), plural(count, "problem")).hidden = !count;
  if (byId("command").textContent !== command) byId("command").textContent = command;
  const told = [...new Set([...notes, ...warnings])];
  fill(
    byId("notes"),
    told.map((text) => html("p", {}, text)),
  );
}

function showProblems(goToPosition) {
  const cards = latest.problems.map((problem) => {
    const goThere = () => {
      byId("problems").close();
      goToPosition(problem.position);
    };
    return problemCard(problem, button("Show it in the list", goThere));
  });
  showDialog(fill(byId("problems"), html("h2", {}, "Problems"), cards));
}
