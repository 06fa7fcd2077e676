// The audit, one question at a time.

import { decide } from "./api.js";
import { button, counted, fill, h } from "./dom.js";
import { given } from "./keywords.js";
import { complain, notice } from "./notices.js";
import { image, pageOf } from "./tiles.js";
import { trainButton } from "./training.js";
import { afterJob } from "./waiting.js";

const SKIPPED = "skipped";
const REASONS = {
  wrong: "It has this keyword, which the model doubts.",
  missing: "It lacks this keyword, which the model suggests.",
};

const element = afterJob("doubts", "Checking the keywords against each other", queue);

export function reviewView() {
  // A key that is held down must not answer for pictures that nobody saw.
  const press = ({ key, repeat }) =>
    repeat || document.querySelector(`[aria-keyshortcuts="${key}" i]`)?.click();
  return { title: "Review", content: element(), keys: { y: press, n: press, s: press, u: press } };
}

function keyed(label, key, action, kind) {
  const made = button([label, h("kbd", { ariaHidden: true }, key)], action, kind);
  return Object.assign(made, { disabled: !action, ariaKeyShortcuts: key });
}

function queue(doubts, again) {
  const card = h("div", { ariaLive: "polite" });
  const answers = [];
  let saving = false;

  /** Save a decision, if there is one, before the queue moves. */
  async function move({ picture, keyword }, accepted, step) {
    if (saving) return;
    saving = true;
    try {
      if (accepted !== SKIPPED) await decide([picture], { [keyword]: accepted });
      step();
    } catch (error) {
      complain(error);
    }
    saving = false;
    draw();
  }

  function undo() {
    const withdrawal = answers.at(-1) === SKIPPED ? SKIPPED : null;
    move(doubts[answers.length - 1], withdrawal, () => answers.pop());
  }

  function draw() {
    const [doubt, next] = doubts.slice(answers.length);
    const undoing = keyed("Undo", "u", answers.length > 0 && undo);
    if (next) image(next.picture, true);
    fill(card, doubt ? question(doubt, undoing) : finished(undoing));
  }

  function question(doubt, undoing) {
    const { picture, keyword, problem } = doubt;
    const answer = (accepted) => () => move(doubt, accepted, () => answers.push(accepted));
    const [value, max] = [answers.length, doubts.length];
    const yes = keyed("Yes", "y", answer(true), "primary");
    const no = keyed("No", "n", answer(false), "refusing");
    const parts = [
      h("div.meter", {}, h("progress", { value, max }), `${value + 1} of ${max}`),
      h("h1", {}, "Does it show ", h("mark", {}, keyword), "?"),
      h("p", {}, REASONS[problem]),
      h("div.row.answers", {}, yes, no),
      h("div.row.answers", {}, keyed("Skip", "s", answer(SKIPPED)), undoing),
      h(
        "p.hint.row",
        {},
        h("a", { href: pageOf(picture) }, picture.path),
        given(picture).join(", "),
      ),
    ];
    return h(
      "div.split",
      {},
      h("figure", {}, image(picture, true)),
      h("section.question", {}, parts),
    );
  }

  function finished(undoing) {
    const recheck = button("Check again", again);
    if (!doubts.length)
      return notice("Nothing to review", "No keyword looks wrong or missing.", recheck);
    const saved = counted(answers.filter((each) => each !== SKIPPED).length, "decision");
    return notice("That was the last one", `${saved} saved.`, trainButton(), recheck, undoing);
  }

  draw();
  return card;
}
