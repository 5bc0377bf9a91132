// What is on show. The address bar holds all of it, so a link or Back brings it again.

const listeners = [];

export const view = read();

function read() {
  const query = new URLSearchParams(location.search);
  const number = (name) => (/^\d{1,15}$/.test(query.get(name)) ? Number(query.get(name)) : null);
  return {
    split: query.get("split") ?? "",
    where: query.get("where") ?? "",
    broken: query.has("broken"),
    layout: query.get("layout") ?? "",
    column: query.getAll("column"),
    from: number("from") ?? 0, // The row at the top of the list.
    record: number("record"),
    item: number("item") ?? 0, // Among the rows that --explode has made of that record.
  };
}

/** The part of the view that chooses records, as the server takes it. */
export const choice = () => ({ split: view.split, where: view.where, broken: view.broken && 1 });

export function link(changes) {
  const query = new URLSearchParams();
  const token = new URLSearchParams(location.search).get("token");
  for (const [name, value] of Object.entries({ token, ...view, ...changes })) {
    for (const one of [value].flat()) {
      if (one || (name === "record" && one === 0)) query.append(name, one === true ? 1 : one);
    }
  }
  return `?${query}`;
}

/** Shows another view, as a new entry of the history. */
export function go(changes) {
  const opensRecord = view.record === null && (changes.record ?? null) !== null;
  history.pushState({ opensRecord }, "", link(changes));
  changeTo(changes);
}

/** Notes what the page already shows. */
export function note(changes) {
  Object.assign(view, changes);
  history.replaceState(history.state, "", link());
}

/** `listener` is given a test of whether any of some names has changed. */
export function onChange(listener) {
  listeners.push(listener);
}

function changeTo(changes) {
  const differs = (name) => JSON.stringify(view[name]) !== JSON.stringify(changes[name]);
  const changed = Object.keys(changes).filter(differs);
  Object.assign(view, changes);
  for (const listener of listeners) listener((...names) => names.some((n) => changed.includes(n)));
}

addEventListener("popstate", () => changeTo(read()));
