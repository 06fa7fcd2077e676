// Training and indexing, which go on behind whatever view is shown.

import { about, events, get, job } from "./api.js";
import { button, counted, h } from "./dom.js";
import { announce, complain, progressBar, toast } from "./notices.js";

const main = document.querySelector("#train");
const label = () => (about.words.length ? "Retrain and index" : "Train and index");

export const trainButton = () => button(label(), () => main.click(), "primary");

export async function refreshAbout() {
  Object.assign(about, await get("about"));
  main.textContent = label();
}

async function run(name) {
  main.disabled = true;
  main.classList.remove("primary");
  try {
    const update = await job(name, (progress) => toast(progressBar(progress)));
    await refreshAbout();
    events.dispatchEvent(new Event("indexed"));
    announce(
      summary(update),
      h("a.primary", { href: "/", onclick: () => toast() }, "See the pictures"),
    );
  } catch (error) {
    const lesser = button("Only index the corrections", () => run("reindex"));
    if (error.kind === "no_keywords")
      announce("Tag some pictures first, of at least two subjects.");
    else complain(error, error.kind === "would_forget" && lesser);
  }
  main.disabled = false;
}

function summary({ words, indexed, failed }) {
  const [first] = failed;
  return [
    words && `The new model knows ${counted(words, "word")}. `,
    `Indexed ${counted(indexed, "picture")}.`,
    first && ` Skipped ${counted(failed.length, "file")}, such as ${first.path}: ${first.reason}.`,
  ];
}

/** Wire the header's button, and rejoin a run that began before this page was loaded. */
export async function offerTraining() {
  main.onclick = () => run("retrain");
  events.addEventListener("decided", () => main.classList.add("primary"));
  const progress = await get("jobs/retrain").catch(() => null);
  if (progress?.state === "running") run("retrain");
}
