// Plays an episode: its cameras, its instruction and a plot of each dimension, on one timeline.

import { button, fill, html, svg } from "./dom.js";
import { orShow } from "./server.js";

const RATES = [2, 5, 10, 30]; // Steps a second. A record does not say how fast it was taken.
const FRAMES_AHEAD = 6;

let rate = 5;

export class EpisodePlayer {
  /** `record.blobOf` gives the address of a frame, once that has been fetched. */
  constructor({ steps, cameras, texts, series }, record) {
    Object.assign(this, { steps, cameras, texts, record, step: 0, isPlaying: false });
    this.images = cameras.map(({ name }) => html("img", { alt: name, onload: sharpenIfSmall }));
    this.instructions = texts.map(({ name }) => html("p", { class: "instruction", title: name }));
    this.plots = series.map(({ dimensions }) =>
      dimensions.map((values, at) => new Plot(values, at, (step) => this.pauseAt(step))),
    );
    this.playButton = button("Play", () => this.toggle(), { class: "play" });
    this.position = html("output");
    const oninput = () => this.pauseAt(Number(this.slider.value));
    const range = { type: "range", min: 0, max: steps - 1, "aria-label": "Step" };
    this.slider = html("input", { ...range, oninput });
    this.element = html(
      "section",
      { class: "episode" },
      this.instructions,
      html(
        "div",
        { class: "cameras" },
        cameras.map(({ name }, at) =>
          html("figure", {}, this.images[at], html("figcaption", {}, html("code", {}, name))),
        ),
      ),
      html(
        "div",
        { class: "timeline" },
        this.playButton,
        this.slider,
        this.position,
        rateChooser(),
      ),
      html(
        "div",
        { class: "all-series" },
        series.map(({ name }, at) => plotted(name, this.plots[at])),
      ),
    );
    this.show(0);
  }

  toggle() {
    if (this.isPlaying) this.pauseAt(this.step);
    else this.play();
  }

  async play() {
    const run = Symbol("one run of playing");
    this.isPlaying = run;
    fill(this.playButton, "Pause");
    let step = this.step === this.steps - 1 ? 0 : this.step + 1;
    for (; step < this.steps && this.isPlaying === run && this.element.isConnected; step += 1) {
      await Promise.all([this.show(step), new Promise((done) => setTimeout(done, 1000 / rate))]);
    }
    if (this.isPlaying === run) this.pauseAt(this.step);
  }

  pauseAt(step) {
    this.isPlaying = false;
    fill(this.playButton, "Play");
    this.show(Math.min(Math.max(step, 0), this.steps - 1));
  }

  async show(step) {
    this.step = this.slider.value = step;
    this.position.textContent = `step ${step} of ${this.steps - 1}`;
    for (const [at, { values }] of this.texts.entries()) {
      this.instructions[at].textContent = values[step] ?? values[0];
    }
    for (const plot of this.plots.flat()) plot.show(step);
    const urls = await this.frames(step);
    if (!urls || step !== this.step) return;
    for (const [at, url] of urls.entries()) this.images[at].src = url;
    for (let ahead = 1; this.isPlaying && ahead <= FRAMES_AHEAD; ahead += 1)
      this.frames(step + ahead);
  }

  /** A camera that has fewer frames than there are steps stays at its last. */
  frames(step) {
    const paths = this.cameras.map(({ frames }) => frames[Math.min(step, frames.length - 1)]);
    return Promise.all(paths.map(this.record.blobOf)).catch(orShow(() => {}));
  }
}

function plotted(name, plots) {
  const row = html(
    "div",
    { class: "plots" },
    plots.map((plot) => plot.element),
  );
  return html("div", {}, html("h3", {}, html("code", {}, name)), row);
}

function sharpenIfSmall({ target }) {
  target.classList.toggle("sharp", target.naturalWidth < 100);
}

function rateChooser() {
  const options = RATES.map((one) =>
    html("option", { value: one, selected: one === rate }, `${one}/s`),
  );
  const onchange = ({ target }) => {
    rate = Number(target.value);
  };
  return html("select", { "aria-label": "Steps a second", onchange }, options);
}

/** One dimension over all the steps. A value that is not finite leaves a gap. */
class Plot {
  constructor(values, dimension, seek) {
    this.values = values;
    const known = values.filter((value) => value !== null);
    const low = known.reduce((a, b) => Math.min(a, b), Infinity);
    const high = known.reduce((a, b) => Math.max(a, b), -Infinity);
    const height = (value) => (high > low ? 96 - (92 * (value - low)) / (high - low) : 50);
    const points = values.map((value, step) => {
      const pen = step && values[step - 1] !== null ? "L" : "M";
      return value === null ? "" : `${pen}${step} ${height(value).toFixed(1)}`;
    });
    this.marker = svg("line", { y1: 0, y2: 100 });
    this.reading = html("output");
    const onpointer = (event) => {
      const { left, width } = event.currentTarget.getBoundingClientRect();
      if (event.buttons) seek(Math.round(((event.clientX - left) / width) * (values.length - 1)));
    };
    const area = { viewBox: `0 0 ${values.length - 1} 100`, preserveAspectRatio: "none" };
    const line = svg("path", { d: points.join("") });
    this.element = html(
      "div",
      { class: "plot" },
      html("div", { class: "axis" }, html("span", {}, `[${dimension}]`), this.reading),
      svg(
        "svg",
        { ...area, onpointerdown: onpointer, onpointermove: onpointer },
        line,
        this.marker,
      ),
      html(
        "small",
        {},
        known.length ? [...new Set([low, high].map(brief))].join(" to ") : "no number",
      ),
    );
  }

  show(step) {
    this.marker.setAttribute("x1", step);
    this.marker.setAttribute("x2", step);
    this.reading.textContent = this.values[step] === null ? "not finite" : brief(this.values[step]);
  }
}

const brief = (value) => String(Number.isInteger(value) ? value : Number(value.toPrecision(3)));
