// The audit, one question at a time.

import { decide } from "./api.js";
import { button, counted, fill, h } from "./dom.js";
import { given } from "./keywords.js";
import { complain, notice } from "./notices.js";
import { image, pageOf } from "./tiles.js";
import { trainButton } from "./training.js";
import { afterJob } from "./waiting.js";

const REASONS = {
  wrong: "It has this keyword, but similar pictures do not.",
  missing: "It lacks this keyword, but similar pictures have it.",
};

let actions = {};
const element = afterJob("doubts", "Checking the keywords against each other", queue);

export function reviewView() {
  // A key that is held down must not answer for pictures that nobody saw.
  const key = (event) => event.repeat || actions[event.key.toLowerCase()]?.();
  return { title: "Review", content: element(), keys: { y: key, n: key, s: key, u: key } };
}

function queue(doubts, again) {
  const card = h("div");
  const answers = [];

  /** Save a decision, if there is one, before the queue moves. */
  async function move(doubt, accepted, step) {
    actions = {};
    try {
      if (accepted !== undefined) await decide([doubt.picture], { [doubt.keyword]: accepted });
      step();
    } catch (error) {
      complain(error);
    }
    draw();
  }

  function draw() {
    const [doubt, next] = doubts.slice(answers.length);
    const answer = (accepted) => doubt && (() => move(doubt, accepted, () => answers.push(accepted)));
    const withdrawal = answers.at(-1) === undefined ? undefined : null;
    const undo = () => move(doubts[answers.length - 1], withdrawal, () => answers.pop());
    actions = { y: answer(true), n: answer(false), s: answer(), u: answers.length ? undo : null };
    if (next) image(next.picture, true);
    fill(card, doubt ? question(doubt, answers.length, doubts.length) : finished());
  }

  function finished() {
    const decided = answers.filter((each) => each !== undefined).length;
    const recheck = button("Check again", () => ((actions = {}), again()));
    if (!doubts.length) return notice("Nothing to review", "No keyword looks wrong or missing.", recheck);
    const text = `${counted(decided, "decision")} saved. The next model learns from them.`;
    return notice("That was the last one", text, trainButton(), recheck, keyed("Undo", "u"));
  }

  draw();
  return card;
}

function keyed(label, key, kind) {
  const made = button([label, h("kbd", { ariaHidden: true }, key)], () => actions[key]?.(), kind);
  return Object.assign(made, { disabled: !actions[key], ariaKeyShortcuts: key });
}

function question({ picture, keyword, problem }, done, total) {
  return h(
    "div.split",
    {},
    h("figure", {}, image(picture, true)),
    h(
      "section.question",
      {},
      h("div.meter", {}, h("progress", { value: done, max: total }), `${done + 1} of ${total}`),
      h("h1", { ariaLive: "polite" }, "Does it show ", h("mark", {}, keyword), "?"),
      h("p", {}, REASONS[problem]),
      h("div.row.answers", {}, keyed("Yes", "y", "primary"), keyed("No", "n", "refusing")),
      h("div.row.answers", {}, keyed("Skip", "s"), keyed("Undo", "u")),
      h("p.hint", {}, h("a", { href: pageOf(picture) }, picture.path), ": ", given(picture).join(", ")),
    ),
  );
}
