// What the page says when it has no pictures to show: waiting, empty, or failed.

import { button, counted, fill, h } from "./dom.js";

const TITLES = {
  engine: "The search engine is not answering",
  offline: "The server is not answering",
  no_index: "Nothing is indexed yet",
  no_picture: "Picture not found",
  no_keywords: "There are no keywords to learn from yet",
  would_forget: "This model cannot be retrained from here",
  refused: "Not allowed",
};

/** A server's message, with what it quotes in backticks as code. */
export const prose = (message) =>
  message.split("`").map((part, n) => (n % 2 ? h("code", {}, part) : part));

export const notice = (title, text, ...actions) =>
  h("section.notice", {}, h("h1", {}, title), h("p", {}, text), h("div.row", {}, actions));

export function problem(error, retry) {
  const title = TITLES[error.kind] ?? "That did not work";
  if (error.kind === "no_keywords") {
    const start = h("a.primary", { href: "/tag" }, "Tag some pictures");
    return notice(title, "Name a few groups of pictures, and the model learns the rest.", start);
  }
  return notice(title, prose(error.message), button("Try again", retry));
}

export function progressBar({ stage, done, total }) {
  const text = total ? `${stage}: ${done} of ${counted(total, "picture")}` : `${stage}…`;
  const bar = h("progress", { ariaLabel: stage, ...(total && { max: total, value: done }) });
  return h("div.progress", {}, h("span", {}, text), bar);
}

/** A message in the corner, which stays from view to view. */
export function toast(...content) {
  fill(document.querySelector("#toast"), content);
}

export function announce(text, ...actions) {
  toast(
    h("p", {}, text),
    h(
      "div.row",
      {},
      actions,
      button("Close", () => toast()),
    ),
  );
}

export const complain = (error, ...actions) => announce(prose(error.message), ...actions);
