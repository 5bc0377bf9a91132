// Asks the server. It works only while it is asked, so to abort a question cancels its work.

import { byId } from "./dom.js";

const HEARTBEAT_MS = 3000;

/** The server has answered with an error to show. */
export class Refusal extends Error {
  constructor(problem) {
    super(problem.message);
    this.problem = problem;
  }
}

class Gone extends Error {}

export function address(question, parameters) {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(parameters)) {
    if (name === "path") query.set(name, JSON.stringify(value));
    else for (const one of [value].flat()) if (one) query.append(name, one);
  }
  return `api/${question}?${query}`;
}

export async function ask(question, parameters = {}, signal = null) {
  return (await answer(address(question, parameters), signal)).json();
}

export async function fetchBlob(url, signal) {
  return (await answer(url, signal)).blob();
}

async function answer(url, signal) {
  for (;;) {
    const response = await fetch(url, { signal }).catch((error) => {
      if (!signal?.aborted) throw gone("The server has gone.");
      throw error;
    });
    if (response.status === 403) throw gone("This address is of an earlier run.");
    byId("gone").hidden = true;
    if (response.status === 200) return response;
    if (response.status === 400) throw new Refusal(await response.json());
    if (response.status !== 202) {
      const hint = "The terminal that runs tfr view shows more.";
      throw new Refusal({ severity: "error", message: "a fault in tfr itself", hint });
    }
  }
}

function gone(cause) {
  byId("gone").textContent = `${cause} Run tfr view again, and open the address that it prints.`;
  byId("gone").hidden = false;
  return new Gone();
}

/** For a `catch`: passes a refusal to `show`, and drops what needs no more words. */
export function orShow(show) {
  return (error) => {
    if (error instanceof Refusal) show(error.problem);
    else if (!(error instanceof Gone || error.name === "AbortError")) throw error;
  };
}

export function watchServer() {
  setInterval(() => ask("about").catch(orShow(() => {})), HEARTBEAT_MS);
}
