// Signs in, shows the page that the address names, and keeps it polled.

import { statusOf } from "./api.js";
import { host, render } from "./dom.js";
import { fleetView } from "./fleet.js";
import { jobView } from "./job.js";
import { Poller } from "./poller.js";
import { resume, takeOffer } from "./session.js";
import { applyTheme, topBar, troubleBar } from "./shell.js";
import { signInPage } from "./sign_in.js";
import { drafts, saved } from "./storage.js";
import { trainingView } from "./training.js";
import { usageView } from "./usage.js";

/** @import { Offer, Session } from "./session.js" */
/** @import { View } from "./types.js" */

const REVOKED = "Your key no longer works. Sign in again.";
const STALE_LINK = "That link has expired, or was used before.";

const poller = new Poller(report);
let page = host("main", "page");
/** @type {unknown} */
let trouble = null;
/**
 * The fleet outlives a visit to a job, with its filter, its form and its place.
 * @type {{session: Session, view: View, fleet: View, scrollY: number, focus: Element | null} | null}
 */
let current = null;

function draw() {
  const bar = current && topBar(current.session.me, signOut);
  render(document.body, bar, troubleBar(trouble, poller.refresh), page);
}

/** @param {unknown} error */
function report(error) {
  trouble = error;
  if (statusOf(error) === 401) leave(REVOKED);
  else draw();
}

/** @param {string} reason */
function leave(reason) {
  saved.set("key", "");
  current = trouble = null;
  poller.watch(null);
  page = signInPage(reason, enter);
  document.title = "Sign in · Caret";
  draw();
  page.querySelector("input")?.focus();
}

function signOut() {
  leave("");
  drafts.clear();
}

/** @param {Session} session */
function enter(session) {
  const fleet = fleetView(session, poller.refresh);
  current = { session, view: fleet, fleet, scrollY: 0, focus: null };
  trouble = null;
  route();
}

/** @param {Offer | null} offer */
function connect(offer) {
  const reason = offer ? STALE_LINK : saved.get("key") && REVOKED;
  current = null;
  page = host("main", "page");
  draw();
  poller.watch({
    intervalMs: 1000,
    async poll(signal) {
      const session = await resume(offer);
      signal.throwIfAborted();
      if (session) enter(session);
      else leave(reason);
    },
  });
}

function route() {
  if (!current) return;
  const { session, fleet } = current;
  if (page === fleet.root) Object.assign(current, { scrollY, focus: document.activeElement });

  const id = /^#\/jobs\/([\w-]+)$/.exec(location.hash)?.[1];
  const isUsage = location.hash === "#/usage";
  const training = /^#\/training(?:\/([\w-]+))?$/.exec(location.hash);
  if (id) current.view = jobView(session, id, poller.refresh);
  else if (training) current.view = trainingView(session, training[1] ?? "");
  else current.view = isUsage ? usageView(session, poller.refresh) : fleet;
  document.title = `${isUsage ? "Usage" : training ? "Training" : "Jobs"} · Caret`;
  page = current.view.root;
  page.tabIndex = -1;
  draw();

  const { focus } = current;
  (focus instanceof HTMLAnchorElement && page.contains(focus) ? focus : page).focus({
    preventScroll: true,
  });
  scrollTo(0, page === fleet.root ? current.scrollY : 0);
  poller.watch(current.view);
}

addEventListener("hashchange", () => {
  const offer = takeOffer();
  if (offer) connect(offer);
  else route();
});

// Another tab has signed in or out, or changed the theme.
addEventListener("storage", () => {
  applyTheme();
  const key = current ? current.session.api.key : "";
  const isConnecting = !current && !page.hasChildNodes();
  if (saved.get("key") !== key && !isConnecting) connect(null);
});

addEventListener("keydown", (event) => {
  const isTyping =
    event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  if (current?.view.shortcut?.(event.key)) event.preventDefault();
});

history.scrollRestoration = "manual";
document.body.replaceChildren();
applyTheme();
connect(takeOffer());
