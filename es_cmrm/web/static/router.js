// Each address is a view, so back, forward and shared links all work.

import { fill } from "./dom.js";
import { problem } from "./notices.js";

const main = document.querySelector("main");
let viewFor;
let keys = {};
let latest = 0;

/** `choose` resolves with the address's view: its `title`, `content` and `keys`. */
export function start(choose) {
  viewFor = choose;
  history.scrollRestoration = "manual";
  addEventListener("popstate", () => render());
  addEventListener("click", followLink);
  addEventListener("keydown", pressKey);
  return render();
}

export function go(href, { replace = false } = {}) {
  if (replace || href === location.pathname + location.search) {
    history.replaceState({ inside: history.state?.inside }, "", href);
  } else {
    const left = { scroll: scrollY, link: document.activeElement.closest("main a")?.href };
    history.replaceState({ ...history.state, ...left }, "");
    history.pushState({ inside: true }, "", href);
  }
  return render();
}

export const back = () => (history.state?.inside ? history.back() : go("/"));

export async function render() {
  const mine = ++latest;
  main.ariaBusy = "true";
  const view = await viewFor().catch((error) => ({ content: problem(error, render) }));
  if (mine !== latest) return;
  keys = view.keys ?? {};
  document.title = [view.title, "es-cmrm"].filter(Boolean).join(" · ");
  const control = (main.contains(document.activeElement) && document.activeElement.name) || null;
  fill(main, view.content);
  main.ariaBusy = "false";
  const { scroll = 0, link } = history.state ?? {};
  const wasFocused = (each) => each.name === control || (link && each.href === link);
  const target = [...main.querySelectorAll("a, [name]")].find(wasFocused) ?? main;
  // Someone may have begun the next search while this view was loading.
  if (!document.activeElement.matches("input")) target.focus({ preventScroll: true });
  scrollTo(0, scroll);
}

function followLink(event) {
  const link = event.target.closest("a[href]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.pathname + link.search, { replace: link.rel === "replace" });
}

function pressKey(event) {
  const typing = event.target.matches("input:not([type=checkbox]), select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const search = () => document.querySelector("#search input").select();
  const action = event.key === "/" ? search : keys[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action(event);
}
