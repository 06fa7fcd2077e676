// A view of a slow job's result, which is kept while other views are shown.

import { events, job } from "./api.js";
import { fill, h } from "./dom.js";
import { notice, problem, progressBar } from "./notices.js";

/** A function that gives the view's element. `draw` takes the result and a way to run again. */
export function afterJob(name, title, draw) {
  const element = h("div");
  let fresh = false;

  async function run() {
    fresh = true;
    const waiting = (progress) => fill(element, notice(title, "", progressBar(progress)));
    waiting({ stage: "Starting" });
    try {
      fill(element, draw(await job(name, waiting), run));
      if (!document.activeElement.matches("input")) element.querySelector("input")?.focus();
    } catch (error) {
      fresh = false;
      fill(element, problem(error, run));
    }
  }

  events.addEventListener("indexed", () => (fresh = false));
  return () => {
    if (!fresh) run();
    return element;
  };
}
