// One picture: its words to accept or reject, what explains them, and pictures like it.

import { about, decide, get } from "./api.js";
import { address, button, chance, fill, h, percent } from "./dom.js";
import { decision, distinct, given, keywordForm, same } from "./keywords.js";
import { complain, prose } from "./notices.js";
import { back, go } from "./router.js";
import { shown } from "./search.js";
import { image, pageOf, tile } from "./tiles.js";

const WORDS = 8;

export async function pictureView(parameters) {
  const id = parameters.get("id");
  const { picture, confidence, similar } = await get("picture", { id });
  const words = wordList(picture, new Map(Object.entries(confidence)));
  const adding = keywordForm("Add a keyword", h("button.plain", {}, "Add"), words.save);
  const examples = h("section");
  if (about.words.length) {
    get("explanation", { id }).then(
      (explained) => {
        words.draw(new Map(Object.entries(explained.probabilities)));
        fill(examples, explaining(explained.examples));
      },
      (error) => fill(examples, why(), h("p.hint", {}, prose(error.message))),
    );
  }
  const at = shown.findIndex((each) => each.id === id);
  const [previous, next] = [-1, 1].map((step) => at >= 0 && shown[at + step]);
  const name = picture.path.split("/").pop();
  const content = [
    h(
      "div.bar",
      {},
      button("← Back", back),
      h("div.row", {}, neighbour(previous, "Previous"), neighbour(next, "Next")),
    ),
    h(
      "div.split",
      {},
      h("figure", {}, image(picture, true)),
      h("section", {}, h("h1", {}, name), facts(picture), words.table, adding),
    ),
    examples,
    similar.length > 0 && [
      h("h2", {}, "Similar pictures"),
      h(
        "div.grid.small",
        {},
        similar.map((each) => tile(each)),
      ),
    ],
  ];
  const visit = (other) => () => other && go(pageOf(other), { replace: true });
  const add = () => adding.querySelector("input").focus();
  const keys = { escape: back, arrowleft: visit(previous), arrowright: visit(next), a: add };
  return { title: name, content, keys };
}

const neighbour = (other, label) =>
  other && h("a.plain", { href: pageOf(other), rel: "replace" }, label);

function facts({ path, width, height, taken }) {
  const folder = path.split("/").slice(0, -1).join("/");
  const known = [folder, width && `${width} × ${height}`, taken?.slice(0, 10)];
  return h("p.hint", {}, known.filter(Boolean).join(" · "));
}

/** A table that is drawn again when a decision is saved or the probabilities arrive. */
function wordList(picture, confidence) {
  const body = h("tbody");
  const predicted = distinct([...confidence.keys(), ...picture.keywords]).slice(0, WORDS);
  let probabilities = new Map();

  async function save(keywords) {
    await decide([picture], keywords);
    draw();
  }

  function verdict(word, accepted) {
    const pressed = decision(picture, word) === accepted;
    const ariaLabel = `${accepted ? "Accept" : "Reject"} ${word}`;
    const onclick = () => save({ [word]: pressed ? null : accepted }).catch(complain);
    const properties = { ariaLabel, title: ariaLabel, ariaPressed: pressed, onclick };
    return h(`button.verdict.${accepted ? "yes" : "no"}`, properties, accepted ? "✓" : "✕");
  }

  function row(word) {
    const rejected = decision(picture, word) === false;
    const manual = given(picture).some((other) => same(word, other));
    const value = confidence.get(word) ?? 0;
    const meter = [h("progress", { value, ariaHidden: true }), chance(value)];
    return h(
      rejected ? "tr.rejected" : value >= about.confident || manual ? "tr" : "tr.unsure",
      {},
      h("th", { scope: "row" }, h("a", { href: address("/", { q: word }) }, word)),
      h("td", {}, h("div.meter", {}, rejected ? "Rejected" : manual ? "Given by a person" : meter)),
      h("td", {}, probabilities.get(word)?.toFixed(3)),
      h("td", {}, verdict(word, true), verdict(word, false)),
    );
  }

  function draw(arrived = probabilities) {
    probabilities = arrived;
    const focused = body.contains(document.activeElement) && document.activeElement.ariaLabel;
    const words = [...picture.manual_keywords, ...predicted, ...Object.keys(picture.decisions)];
    fill(body, distinct(words).map(row));
    [...body.querySelectorAll("button")].find((each) => each.ariaLabel === focused)?.focus();
  }

  draw();
  const headings = ["Keyword", "Confidence", "P(w|I)", "Right?"].map((name) => h("th", {}, name));
  return { table: h("table.words", {}, h("thead", {}, h("tr", {}, headings)), body), save, draw };
}

const why = () =>
  h("h2", {}, "Why these words", h("small", {}, "the training pictures that count most"));

function explaining(examples) {
  const pictured = ({ picture, share, keywords }) =>
    picture && tile(picture, percent(share), keywords);
  const worded = ({ picture, share, keywords }) =>
    !picture && h("span.chip", {}, keywords.join(", "), h("small", {}, percent(share)));
  const unshown = examples.map(worded).filter(Boolean);
  return [
    why(),
    h("div.grid.small.captioned", {}, examples.map(pictured)),
    unshown.length > 0 && h("p.hint.row.unshown", {}, "Not in this index:", unshown),
    examples.length === 0 && h("p.hint", {}, "No training picture is much like this one."),
  ];
}
