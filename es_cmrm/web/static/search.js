// Results, or with no query the whole collection.

import { about, get, post } from "./api.js";
import { address, chance, counted, h, percent } from "./dom.js";
import { notice } from "./notices.js";
import { go } from "./router.js";
import { arrowKeys, tile } from "./tiles.js";

const PAGE = 48;
const METHODS = {
  "": "Words (PACMRM)",
  rescore: "Words, then regions",
  drcmrm: "Regions (DRCMRM)",
  facmrm: "Captions (FACMRM)",
  match: "Full-text match",
};

/** The pictures of the last page shown, for stepping through them. */
export let shown = [];

export async function searchView(parameters) {
  const asked = { ...Object.fromEntries(parameters), keyword: parameters.getAll("keyword") };
  const { q = "", method, keyword, confident, untagged } = asked;
  const page = Math.max(parseInt(asked.page) || 1, 1);
  const link = (changes) => address("/", { ...asked, page: null, ...changes });
  const ranking = { method, min_confidence: confident && about.confident };
  let found, facets;
  try {
    [found, facets] = await Promise.all([
      get("search", { q, keyword, untagged, ...ranking, size: PAGE, offset: (page - 1) * PAGE }),
      get("facets", { q, keyword, untagged }),
    ]);
  } catch (error) {
    if (error.kind !== "unknown_words") throw error;
    return { title: q, content: await unknownWords(q, error.unknown) };
  }
  const sure = found.hits.filter((hit) => (hit.confidence ?? 1) >= about.confident);
  const doubtful = found.hits.filter((hit) => !sure.includes(hit));
  shown = [...sure, ...doubtful].map((hit) => hit.picture);
  const pages = {
    p: page > 1 && link({ page: page - 1 }),
    n: found.more && link({ page: page + 1 }),
  };
  const content = [
    h("div.bar", {}, heading(found, facets), controls(asked, link)),
    Object.entries(found.unknown).map(([word, near]) => leftOut(word, near, q, link)),
    facetChips(facets, keyword, link),
    grid(sure, q),
    doubtful.length > 0 && [
      h(
        "h2.divider",
        {},
        "Doubtful",
        h("small", {}, `less than ${percent(about.confident)} likely`),
      ),
      grid(doubtful, q),
    ],
    found.hits.length === 0 && nothing(asked, link),
    pager(page, pages),
  ];
  const turn = (event) => pages[event.key] && go(pages[event.key]);
  return { title: q, content, keys: { ...arrowKeys, n: turn, p: turn } };
}

function heading({ words }, { total }) {
  const count = counted(total, words.length ? "confident picture" : "picture");
  return h("h1", {}, words.join(" + ") || "All pictures", h("small", {}, count));
}

function controls(asked, link) {
  const onchange = ({ target: { name, checked, value } }) =>
    go(link({ [name]: checked === false ? null : value }));
  const toggle = (name, label) => {
    const box = h("input", { type: "checkbox", name, value: 1, checked: Boolean(asked[name]) });
    return h("label", {}, box, label);
  };
  const option = ([value, name]) => h("option", { value, selected: value === asked.method }, name);
  const ranking = [
    toggle("confident", "Confident only"),
    h("select", { name: "method", ariaLabel: "Method" }, Object.entries(METHODS).map(option)),
  ];
  return h("div.row", { onchange }, toggle("untagged", "Untagged only"), asked.q && ranking);
}

const chip = (href, ...content) => h("a.chip", { href }, content);

function facetChips(facets, chosen, link) {
  const remove = (word) =>
    h(
      "a.chip.chosen",
      { href: link({ keyword: chosen.filter((each) => each !== word) }) },
      word,
      " ×",
    );
  const add = ([word, count]) =>
    chip(link({ keyword: [...chosen, word] }), word, h("small", {}, count));
  const offered = Object.entries(facets.keywords).sort((a, b) => b[1] - a[1]);
  return h("nav.facets", { ariaLabel: "Narrow by keyword" }, chosen.map(remove), offered.map(add));
}

function grid(hits, query) {
  const result = ({ picture, confidence }) => {
    const link = tile(picture, confidence !== null && confidence < 0.995 && chance(confidence));
    if (about.logs_clicks && query.trim()) {
      // A click that cannot be logged is no reason to trouble the person who is searching.
      const log = (event) =>
        event.button < 2 && post("clicks", { id: picture.id, query }).catch(() => {});
      link.addEventListener("click", log);
      link.addEventListener("auxclick", log);
    }
    return link;
  };
  return hits.length > 0 && h("div.grid", {}, hits.map(result));
}

const instead = (query, word, other) => query.replace(word, () => other);

function leftOut(word, near, query, link) {
  const offers = near.map((other) => chip(link({ q: instead(query, word, other) }), other));
  const text = `The model does not know “${word}”, so it was left out.`;
  return h("p.hint.row", {}, text, near.length > 0 && " Did you mean", offers);
}

async function unknownWords(query, unknown) {
  const search = (q, label) => chip(address("/", { q }), label);
  const near = Object.entries(unknown).flatMap(([word, others]) =>
    others.map((other) => search(instead(query, word, other), other)),
  );
  const title = `The model does not know “${Object.keys(unknown).join("”, “") || query}”`;
  if (near.length) return notice(title, "Did you mean one of these?", near);
  const common = Object.keys((await get("facets")).keywords).slice(0, 12);
  const text = "It finds only keywords that it was taught, such as these.";
  return notice(
    title,
    text,
    common.map((word) => search(word, word)),
  );
}

function nothing({ confident, untagged, keyword, page }, link) {
  const wider = link({ confident: null, untagged: null, keyword: null });
  return confident || untagged || keyword.length || page
    ? notice("No pictures match", "A wider search may find some.", chip(wider, "Clear the filters"))
    : notice("No pictures match", "Try fewer words, or another method.");
}

function pager(page, { p, n }) {
  const turn = (href, label) => h("a.plain", href ? { href } : { ariaDisabled: true }, label);
  const parts = [turn(p, "Previous"), `Page ${page}`, turn(n, "Next")];
  return (p || n) && h("nav.pager.row", { ariaLabel: "Pages" }, parts);
}
