// The keywords that stand for a picture, and the box for giving it more.

import { about } from "./api.js";
import { complete } from "./completion.js";
import { h } from "./dom.js";
import { complain } from "./notices.js";

const typed = new Set();

export const same = (a, b) => a.toLowerCase() === b.toLowerCase();

export const distinct = (words) =>
  words.filter((word, n) => words.findIndex((other) => same(word, other)) === n);

/** True if a person accepted the keyword, false if one rejected it, or else null. */
export const decision = (picture, word) =>
  Object.entries(picture.decisions).find(([other]) => same(word, other))?.[1] ?? null;

const standing = (picture, words) =>
  distinct([...Object.keys(picture.decisions), ...words]).filter(
    (word) => decision(picture, word) !== false,
  );

export const given = (picture) => standing(picture, picture.manual_keywords);

export const likely = (picture) =>
  standing(picture, [...picture.manual_keywords, ...picture.confident_keywords]);

/** A form whose keywords, divided by commas, go to `save` as accepted. */
export function keywordForm(placeholder, submit, save) {
  const input = h("input", { placeholder, ariaLabel: placeholder, required: true });
  const form = h("form.keywords", {}, h("div.box", {}, input), submit);
  form.onsubmit = async (event) => {
    event.preventDefault();
    const words = input.value
      .split(/[,;]/)
      .map((word) => word.trim())
      .filter(Boolean);
    if (!words.length || submit.disabled) return;
    try {
      await save(Object.fromEntries(words.map((word) => [word, true])));
      words.forEach((word) => typed.add(word));
      form.reset();
    } catch (error) {
      complain(error);
    }
  };
  complete(input, () => [...new Set([...typed, ...about.words])]);
  return form;
}
