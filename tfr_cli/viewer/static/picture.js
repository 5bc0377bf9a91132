// An image, with its boxes and masks over it.

import { button, html, plural, svg } from "./dom.js";
import { canFilter, filterBy } from "./filter.js";

const SHARP_BELOW = 100; // Pixels across. Smoothing would make such an image a blur.
const COLOURS = 10;

/** `urlOf` gives the address of the value at a path. */
export function picture({ path, size, boxes = [], masks = [] }, urlOf) {
  const image = html("img", { src: urlOf(path), alt: "", loading: "lazy" });
  const layers = masks.map((mask) => maskLayer(urlOf(mask.path), mask.colour));
  const frame = html("div", { class: "frame" }, image, layers, boxLayer(boxes));
  const fit = (width, height) => {
    frame.style.setProperty("--aspect", width / height);
    image.classList.toggle("sharp", width < SHARP_BELOW);
  };
  if (size) fit(...size);
  else image.addEventListener("load", () => fit(image.naturalWidth, image.naturalHeight));
  image.addEventListener("error", () => {
    frame.replaceWith(html("span", { class: "flag" }, "the image cannot be drawn"));
  });
  return html("div", { class: "stage" }, frame);
}

/** One image by itself. A mask's values are too dark to see, so it is coloured. */
export const lonePicture = (path, isMask, urlOf) =>
  picture({ path, masks: isMask ? [{ path, colour: null }] : [] }, urlOf);

/**
 * A flag for each kind of faulty box, since one that lies wholly outside could not be seen.
 * A click on it finds the others of its kind.
 */
export function boxFaults({ boxes = [], faultFilters = {} }) {
  const faults = boxes.map((box) => box.fault).filter(Boolean);
  return [...new Set(faults)].map((fault) => {
    const count = faults.filter((one) => one === fault).length;
    const condition = faultFilters[fault];
    const properties = { class: "flag fault", disabled: !canFilter(condition), title: condition };
    const label = `${plural(count, "box", "boxes")} ${fault}`;
    return button(label, () => filterBy(condition), properties);
  });
}

function boxLayer(boxes) {
  const percent = (share) => `${100 * share}%`;
  const lines = new Map(); // Labels at one corner go below one another.
  const [outlines, labels] = [[], []];
  for (const { sides, label, colour, fault } of boxes.filter((box) => box.sides)) {
    const [left, right] = [sides[0], sides[2]].sort((a, b) => a - b);
    const [top, bottom] = [sides[1], sides[3]].sort((a, b) => a - b);
    const [x, y, width, height] = [left, top, right - left, bottom - top].map(percent);
    outlines.push(svg("rect", { x, y, width, height, class: fault ? "faulty" : `c${colour}` }));
    const corner = { x: percent(Math.max(left, 0)), y: percent(Math.max(top, 0)) };
    const line = (lines.get(corner.x + corner.y) ?? 0) + 1;
    lines.set(corner.x + corner.y, line);
    labels.push(svg("text", { ...corner, dx: 4, dy: 13 * line }, fault && "⚠ ", label));
  }
  return outlines.length > 0 && svg("svg", {}, outlines, labels);
}

/** Zero stays clear. Other values take `colour`, or if that is null, each a colour of its own. */
function maskLayer(url, colour) {
  const canvas = html("canvas", { class: "mask", width: 1, height: 1 });
  const image = new Image();
  image.addEventListener("load", () => {
    [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
    const context = canvas.getContext("2d", { willReadFrequently: true });
    context.drawImage(image, 0, 0);
    const pixels = context.getImageData(0, 0, canvas.width, canvas.height);
    const [data, colours] = [pixels.data, palette()];
    for (let at = 0; at < data.length; at += 4) {
      const value = data[at] + 3 * data[at + 1] + 7 * data[at + 2]; // 11 times a grey's value.
      if (value && data[at + 3]) data.set(colours[colour ?? value % COLOURS], at);
      else data[at + 3] = 0;
    }
    context.putImageData(pixels, 0, 0);
  });
  image.src = url;
  return canvas;
}

let classColours;

/** The style sheet's colours of classes, as red, green, blue and opacity. */
function palette() {
  classColours ??= Array.from({ length: COLOURS }, (_, number) => {
    const probe = document.body.appendChild(html("span", { class: `c${number}` }));
    const digits = getComputedStyle(probe).getPropertyValue("--class").match(/\w\w/g);
    probe.remove();
    return [...digits.map((pair) => Number.parseInt(pair, 16)), 255];
  });
  return classColours;
}
