// Thumbnails, in rows of one height that fill the width.

import { address, h } from "./dom.js";
import { likely } from "./keywords.js";

export const pageOf = (picture) => address("/picture", { id: picture.id });

export function image(picture, large = false) {
  // The hash changes the address when the file changes, so browsers may keep what they have.
  const src = address("/api/thumbnail", { id: picture.id, large, v: picture.content_hash });
  const onerror = (event) => event.target.replaceWith(h("span.absent", {}, "File not readable"));
  return h("img", { loading: large ? "eager" : "lazy", src, alt: picture.path, onerror });
}

export function shaped(element, { width, height }) {
  element.style.setProperty("--shape", Math.min(Math.max(width / height || 1.5, 0.5), 2.5));
  return element;
}

export function tile(picture, badge, words = likely(picture)) {
  const caption = words.length > 0 && h("span.caption", {}, words.join(", "));
  const parts = [image(picture), badge && h("span.badge", {}, badge), caption];
  return shaped(h("a.tile", { href: pageOf(picture) }, parts), picture);
}

/** Keys that move the focus to the nearest tile in their direction. */
export const arrowKeys = {
  arrowleft: () => step(-1),
  arrowright: () => step(1),
  arrowup: () => step(-1, true),
  arrowdown: () => step(1, true),
};

function step(direction, byRow = false) {
  const tiles = [...document.querySelectorAll("main .tile")];
  const at = tiles.indexOf(document.activeElement);
  if (at < 0) return tiles.find((each) => each.getBoundingClientRect().top > 0)?.focus();
  const ahead = direction > 0 ? tiles.slice(at + 1) : tiles.slice(0, at).reverse();
  if (!byRow) return ahead[0]?.focus();
  const middle = (each) => each.offsetLeft + each.offsetWidth / 2;
  const away = (each) => Math.abs(middle(each) - middle(tiles[at]));
  const top = ahead.find((each) => each.offsetTop !== tiles[at].offsetTop)?.offsetTop;
  const row = ahead.filter((each) => each.offsetTop === top);
  row.sort((a, b) => away(a) - away(b))[0]?.focus();
}
