// The page of caret-train's runs, with the curves of one.

import { plot } from "./chart.js";
import { h, host, render } from "./dom.js";
import { rounded, whole } from "./format.js";
import { prose } from "./visible.js";
import { age, empty } from "./widgets.js";

/** @import { Session } from "./session.js" */
/** @import { Training, TrainingRun, View } from "./types.js" */

const FIRST = [
  "reward",
  "solved",
  "loss",
  "parallel_turns",
  "blind_edits",
  "needless_edits",
  "gap",
];

/** @param {string} name */
const rank = (name) => (FIRST.includes(name) ? FIRST.indexOf(name) : FIRST.length);

/** @param {number} value */
const format = (value) =>
  value && Math.abs(value) < 0.001 ? value.toExponential(1) : rounded(value);

/** @param {number} step */
const spell = (step) => `step ${whole(step)}`;

/** @param {number} last */
function stepTicks(last) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(last / 5, 1)));
  const gap = unit * ([1, 2, 5].find((factor) => last / (factor * unit) <= 5) ?? 10);
  const steps = Array.from({ length: Math.floor(last / gap) }, (_, index) => (index + 1) * gap);
  return steps.map((at) => ({ at, label: whole(at) }));
}

/**
 * @param {TrainingRun} run
 * @param {string | null} shown
 */
function row(run, shown) {
  const link = {
    href: `#/training/${encodeURIComponent(run.id)}`,
    "aria-current": run.id === shown && "true",
  };
  return h(
    "tr",
    { key: run.id },
    h("th", { scope: "row" }, h("a", link, prose(run.command || run.id))),
    h("td", {}, prose(run.root.split("/").at(-1) ?? "")),
    h("td", {}, age(run.started_ms)),
    h("td", {}, whole(run.step)),
    h("td", {}, prose(run.state === "lost" ? "did not win" : run.state)),
    h("td", {}, prose(run.summary)),
  );
}

/** @param {Training} training */
function table({ runs, shown }) {
  const names = ["Run", "Workspace", "Began", "Steps", "State", "On held-out data"];
  return h(
    "div.card.values.runs",
    { tabindex: 0 },
    h(
      "table",
      {},
      h(
        "thead",
        {},
        h(
          "tr",
          {},
          names.map((name) => h("th", { scope: "col" }, name)),
        ),
      ),
      h(
        "tbody",
        {},
        runs.map((run) => row(run, shown)),
      ),
    ),
  );
}

/**
 * @param {Session} session
 * @param {string} id Empty for the newest run.
 * @returns {View}
 */
export function trainingView({ api }, id) {
  const root = host("main", "page usage training");
  /** @type {Training | null} */
  let training = null;
  /** @type {number | null} One step is pointed at in all the charts. */
  let pointedAt = null;

  /** @param {AbortSignal} signal */
  async function poll(signal) {
    training = await api.training(id, signal);
    draw();
  }

  /** @param {number | null} step */
  function point(step) {
    if (step === pointedAt) return;
    pointedAt = step;
    draw();
  }

  /** @param {[string, [number, number][]]} curve */
  function card([measure, points]) {
    const name = measure.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
    const samples = points.map(([at, value]) => ({ at, value }));
    const values = samples.map(({ value }) => value);
    const last = samples.at(-1) ?? { at: 1, value: 0 };
    const shown = samples.find(({ at }) => at === pointedAt) ?? last;
    const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
    return h(
      "section.card.figure",
      { key: measure, "aria-label": name },
      h("h2", {}, prose(name), h("span.muted", {}, spell(shown.at))),
      h("p.clipped", {}, h("strong.value", {}, format(shown.value))),
      plot({
        name,
        shape: "line",
        format,
        samples,
        span: { from: 0, to: Math.max(last.at, 1), step: Infinity },
        range: [low, high > low ? high : 1],
        ticks: stepTicks(last.at),
        spell,
        pointedAt,
        point,
      }),
    );
  }

  function draw() {
    const curves = Object.entries(training?.curves ?? {}).filter(([name]) => name !== "seconds");
    curves.sort(([one], [other]) => rank(one) - rank(other));
    render(
      root,
      h("div.toolbar", {}, h("h1", {}, "Training")),
      training &&
        (training.runs.length > 0
          ? table(training)
          : empty(
              "Nothing has been trained yet",
              "Runs of ",
              h("code", {}, "caret-train"),
              " show here.",
            )),
      h("div.figures", {}, curves.map(card)),
    );
  }

  draw();
  return { root, intervalMs: 3000, poll };
}
