import { about, events } from "./api.js";
import { complete } from "./completion.js";
import { address } from "./dom.js";
import { pictureView } from "./picture.js";
import { reviewView } from "./review.js";
import { go, start } from "./router.js";
import { searchView } from "./search.js";
import { tagView } from "./tag.js";
import { offerTraining, refreshAbout } from "./training.js";

const VIEWS = { "/": searchView, "/picture": pictureView, "/review": reviewView, "/tag": tagView };
const form = document.querySelector("#search");
const box = form.elements.q;

function offerSearch() {
  box.disabled = !about.words.length;
  box.placeholder = box.disabled ? "Tag and train, then search" : "Search by keyword";
}

async function currentView() {
  const parameters = new URLSearchParams(location.search);
  if (location.pathname === "/") box.value = parameters.get("q") ?? "";
  if (!about.words.length) await refreshAbout();
  // With no model there is nothing to search, and tagging is the way to get one.
  if (location.pathname === "/" && !about.words.length) history.replaceState(null, "", "/tag");
  offerSearch();
  for (const link of document.querySelectorAll("header nav a")) {
    link.ariaCurrent = link.pathname === location.pathname ? "page" : null;
  }
  return VIEWS[location.pathname](parameters);
}

form.onsubmit = (event) => {
  event.preventDefault();
  box.blur();
  const { method, confident, untagged } = Object.fromEntries(new URLSearchParams(location.search));
  go(address("/", { q: box.value.trim(), method, confident, untagged }));
};
events.addEventListener("indexed", offerSearch);
complete(box, () => about.words);
start(currentView);
offerTraining();
