// Elements are built from text nodes, never from markup, so users' text stays text.

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

/** An element from "tag.class.class", its properties, and its children. */
export function h(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...present(children));
  return element;
}

export const fill = (element, ...children) => element.replaceChildren(...present(children));

export const button = (label, onclick, kind = "plain") =>
  h(`button.${kind}`, { type: "button", onclick }, label);

export const percent = (share) => `${Math.round(share * 100)}%`;

/** The index stores no confidence under a tenth. */
export const chance = (confidence) => (confidence ? percent(confidence) : "< 10%");

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** A path with a query string. Empty values are left out, and a list is repeated. */
export function address(path, values = {}) {
  const pairs = Object.entries(values).flatMap(([name, value]) =>
    [value]
      .flat()
      .filter(Boolean)
      .map((each) => [name, each]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}
