// What surrounds every page: the top bar, the theme, and word of a server that does not answer.

import { messageOf, statusOf } from "./api.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";
import { saved } from "./storage.js";
import { prose } from "./visible.js";
import { button } from "./widgets.js";

/** @import { IconName } from "./icons.js" */
/** @import { Me } from "./types.js" */

export function applyTheme() {
  document.documentElement.dataset.theme = saved.get("theme");
}

/** Goes against the system's theme, or back to following it. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  saved.set("theme", saved.get("theme") === other ? "" : other);
  applyTheme();
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => void} onclick
 */
function tool(name, label, onclick) {
  return h(
    "button.button.quiet.square",
    { "aria-label": label, title: label, onclick },
    icon(name),
  );
}

/**
 * @param {Me} me
 * @param {() => void} signOut
 */
export function topBar(me, signOut) {
  const isUsage = location.hash === "#/usage";
  const isTraining = location.hash.startsWith("#/training");
  return h(
    "header.top",
    {},
    h("span.brand", {}, h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), "Caret"),
    h(
      "nav",
      { "aria-label": "Pages" },
      h("a", { href: "#/", "aria-current": !isUsage && !isTraining && "page" }, "Jobs"),
      h("a", { href: "#/usage", "aria-current": isUsage && "page" }, "Usage"),
      (!me.team || me.admin) &&
        h("a", { href: "#/training", "aria-current": isTraining && "page" }, "Training"),
    ),
    h("span.user.clipped", {}, me.team && prose(me.user + (me.admin ? " · admin" : ""))),
    tool("theme", "Switch between light and dark", switchTheme),
    tool("leave", "Sign out", signOut),
  );
}

/**
 * @param {unknown} error Of the last poll, or null.
 * @param {() => void} retry
 */
export function troubleBar(error, retry) {
  const isLimited = statusOf(error) === 429;
  const words = isLimited
    ? "Too many requests. Updates go on shortly."
    : `${messageOf(error)} Trying again…`;
  return h(
    "div.trouble",
    { role: "status" },
    error !== null &&
      h(
        "div",
        {},
        icon("alert"),
        h("p", {}, prose(words)),
        !isLimited && button({ press: retry }, "Try now"),
      ),
  );
}
