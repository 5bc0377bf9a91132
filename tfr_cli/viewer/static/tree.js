// A record's values as a tree. A node asks for its rest, or its decoding, when that is wanted.

import { breachesOf, valueList } from "./cells.js";
import { button, fill, grouped, html, problemCard } from "./dom.js";
import { canFilter, filterByValues } from "./filter.js";
import { lonePicture } from "./picture.js";
import { orShow } from "./server.js";

const HEX_WIDTH = 16;

/** `record` has `breaches`, and the ways to get more of it: `urlOf`, `blobOf` and `nodeAt`. */
export function tree(root, record) {
  const content = root.children ? contentOf(root, record) : branch({ ...root, key: "" }, record);
  return html("div", { class: "tree" }, content);
}

function branch(node, record) {
  const breaks = !node.children && breachesOf(record.breaches, node.column).length > 0;
  const key = typeof node.key === "number" ? `[${node.key}]` : node.key;
  const name = html("span", { class: "name" }, html("code", {}, key), html("small", {}, node.kind));
  if (!node.children) {
    const content = html("div", { class: "content" }, contentOf(node, record));
    return html(
      "div",
      { class: ["leaf", breaks && "breaks"] },
      name,
      content,
      actions(node, record),
    );
  }
  const content = html("div", { class: "children" }, contentOf(node, record));
  const summary = html("summary", {}, name, actions(node, record));
  const isOpen = node.children.length > 0 || Boolean(node.img);
  const details = html("details", { open: isOpen }, summary, content);
  const load = () => content.querySelector(":scope > .more")?.click();
  if (!isOpen) details.addEventListener("toggle", load, { once: true });
  return details;
}

function actions({ path, column, condition }, record) {
  const filter = () => filterByValues(column, condition);
  return html(
    "span",
    { class: "actions" },
    canFilter(condition) && button("Filter", filter, { class: "quiet", title: "Filter by this" }),
    html(
      "a",
      { href: record.urlOf(path), download: true, title: "Download this value" },
      "Download",
    ),
  );
}

function contentOf(node, record) {
  const body = html(node.hex ? "pre" : "div", { class: "text" in node && "prose" });
  body.append(fill(new DocumentFragment(), partOf(node, record)));
  return [
    node.img && lonePicture(node.img, false, record.urlOf),
    node.medium && medium(node, record),
    node.about && html("small", {}, node.about),
    node.sounds && sounds(node.sounds, record),
    body,
    moreButton(node, body, record),
    node.decodings?.length > 0 && decodings(node, record),
  ];
}

/** What one answer holds of a node. */
function partOf(node, record) {
  if (node.children) return node.children.map((child) => branch(child, record));
  if (node.values) {
    const breaches = breachesOf(record.breaches, node.column);
    return [node.start > 0 && ", ", valueList(node.column, node.values, breaches)];
  }
  if (node.hex) return hexLines(node.hex, node.start);
  return node.text === "" ? html("span", { class: "muted" }, "empty") : node.text;
}

function moreButton(node, body, record) {
  if (!("more" in node)) return null;
  const unit = node.hex ? " bytes" : "text" in node ? " characters" : "";
  const showMore = async () => {
    more.disabled = true;
    const rest = await record.nodeAt(node.path, node.more);
    body.append(fill(new DocumentFragment(), partOf(rest, record)));
    more.replaceWith(moreButton(rest, body, record) ?? "");
  };
  const showProblem = (problem) => more.replaceWith(problemCard(problem));
  const label = `Show more of the ${grouped(node.count)}${unit}`;
  const more = button(label, () => showMore().catch(orShow(showProblem)), { class: "quiet more" });
  return more;
}

function hexLines(hex, start) {
  const bytes = hex.match(/../g);
  const letter = (pair) => (pair >= "20" && pair < "7f" ? String.fromCharCode(`0x${pair}`) : "·");
  const lines = [];
  for (let at = 0; at < bytes.length; at += HEX_WIDTH) {
    const line = bytes.slice(at, at + HEX_WIDTH);
    lines.push(
      html("span", { class: "muted" }, `${(start + at).toString(16).padStart(6, "0")}  `),
      line.join(" ").padEnd(3 * HEX_WIDTH + 1),
      html("span", { class: "muted" }, `${line.map(letter).join("")}\n`),
    );
  }
  return lines;
}

function medium(node, record) {
  if (node.medium === "img") return lonePicture(node.path, node.isMask, record.urlOf);
  return player(node.medium, node.path, record);
}

/** It gets the whole value, since it could not seek in what the server streams. */
function player(tag, path, record, autoplay = false) {
  const element = html(tag, { controls: true, autoplay });
  const showProblem = (problem) => element.replaceWith(problemCard(problem));
  record.blobOf(path).then((url) => element.setAttribute("src", url), orShow(showProblem));
  return element;
}

function sounds(rates, record) {
  if (rates.length === 1) return player("audio", rates[0][1], record);
  const place = html("div");
  const buttons = rates.map(([hertz, path]) =>
    button(`${hertz / 1000} kHz`, () => fill(place, player("audio", path, record, true))),
  );
  return [html("div", { class: "decodings" }, html("small", {}, "Play at"), buttons), place];
}

function decodings(node, record) {
  const result = html("div", { class: "decoded" });
  const decode = async (type, { target }) => {
    const wasPressed = target.getAttribute("aria-pressed") === "true";
    for (const one of buttons) one.setAttribute("aria-pressed", one === target && !wasPressed);
    if (wasPressed) return fill(result);
    const decoded = await record.nodeAt([...node.path, { as: type }], 0);
    fill(result, branch({ ...decoded, key: `--decode ${node.column}=${type}` }, record));
  };
  const showProblem = (problem) => fill(result, problemCard(problem));
  const buttons = node.decodings.map((type) =>
    button(type, (event) => decode(type, event).catch(orShow(showProblem))),
  );
  return [html("div", { class: "decodings" }, html("small", {}, "Decode as"), buttons), result];
}
