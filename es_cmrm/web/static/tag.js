// Groups of similar pictures with no keywords, to be named a group at a time.

import { decide } from "./api.js";
import { button, counted, fill, h } from "./dom.js";
import { given, keywordForm } from "./keywords.js";
import { complain, notice } from "./notices.js";
import { arrowKeys, image } from "./tiles.js";
import { trainButton } from "./training.js";
import { afterJob } from "./waiting.js";

const ADVICE =
  "Type what a group shows and press Enter; commas divide several keywords. Click a picture to " +
  "leave it out, and skip any group you like. Name at least two subjects, then train.";

const element = afterJob("groups", "Grouping similar pictures", (groups, again) => {
  if (!groups.length) return notice("Nothing to tag", "No readable picture lacks keywords.");
  return [
    h(
      "div.bar",
      {},
      h("h1", {}, "Name what you see", h("small", {}, counted(groups.length, "group"))),
    ),
    h("p.hint.advice", {}, ADVICE),
    groups.map(group),
    h("div.pager.row", {}, trainButton(), button("Group what is left", again)),
  ];
});

export const tagView = () => ({ title: "Tag", content: element(), keys: arrowKeys });

function group(pictures) {
  const tiles = pictures.map((picture) =>
    h("button.tile", { ariaPressed: true }, image(picture), h("span.caption")),
  );
  const isChosen = (_, n) => tiles[n].ariaPressed === "true";
  const submit = h("button.primary");
  const toggle = button("", () => choose(tiles, !tiles.every(isChosen)));
  const saved = h("p.saved.row", { role: "status" });
  const form = keywordForm("What do these show?", submit, tag);
  const section = h(
    "section.group",
    {},
    h("div.row", {}, form, toggle, saved),
    h("div.squares", {}, tiles),
  );

  function choose(some, chosen) {
    some.forEach((each) => (each.ariaPressed = chosen));
    const count = tiles.filter(isChosen).length;
    Object.assign(submit, { textContent: `Tag ${count}`, disabled: !count });
    toggle.textContent = count === tiles.length ? "Select none" : "Select all";
  }

  async function save(chosen, keywords, ...outcome) {
    await decide(chosen, keywords);
    pictures.forEach((picture, n) => fill(tiles[n].lastChild, given(picture).join(", ")));
    fill(saved, outcome);
  }

  async function tag(keywords) {
    const chosen = pictures.filter(isChosen);
    const words = Object.keys(keywords);
    const withdrawn = Object.fromEntries(words.map((word) => [word, null]));
    const undo = button("Undo", () => save(chosen, withdrawn).catch(complain));
    await save(chosen, keywords, `✓ ${words.join(", ")}`, undo);
    // Pictures that were left out may want a keyword of their own.
    if (chosen.length < pictures.length) return;
    section.nextElementSibling.querySelector("input, button").focus({ preventScroll: true });
    section.nextElementSibling.scrollIntoView({ block: "nearest", behavior: "smooth" });
  }

  tiles.forEach((each, n) => (each.onclick = () => choose([each], !isChosen(each, n))));
  choose(tiles, true);
  return section;
}
