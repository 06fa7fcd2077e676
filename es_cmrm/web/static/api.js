import { address } from "./dom.js";

/** What /api/about last said. */
export const about = { index: "", words: [], confident: 0.5, logs_clicks: false };

/** Tells of "decided" and "indexed". */
export const events = new EventTarget();

const failure = (problem) => Object.assign(new Error(), problem);

async function request(path, options) {
  const reply = await fetch(`/api/${path}`, options).catch(() => {
    throw failure({ kind: "offline", message: "Check that `es-cmrm serve` is still running." });
  });
  const body = await reply.json().catch(() => null);
  if (reply.ok) return body;
  throw failure(body ?? { kind: "server", message: "The server's terminal has the details." });
}

export const get = (path, values) => request(address(path, values));

export const post = (path, body = {}) =>
  request(path, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });

/** Accept (true), reject (false) or withdraw (null) keywords, and update the pictures. */
export async function decide(pictures, keywords) {
  const saved = await post("decisions", { ids: pictures.map((each) => each.id), keywords });
  pictures.forEach((each, n) => Object.assign(each, saved[n]));
  events.dispatchEvent(new Event("decided"));
}

/** Start a job, or join it if it is running, and resolve with its result. */
export async function job(name, onprogress) {
  let progress = await post(`jobs/${name}`);
  while (progress.state === "running") {
    onprogress(progress);
    await new Promise((resolve) => setTimeout(resolve, 250));
    progress = await get(`jobs/${name}`);
  }
  if (progress.state === "done") return progress.result;
  throw failure(progress.problem ?? { kind: "server", message: "The server was restarted." });
}
