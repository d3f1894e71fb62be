// The page of charts: how the models and Tab have done.

import { plot } from "./chart.js";
import { h, host, render } from "./dom.js";
import { duration, latency, moment, percent, plural, rounded, whole } from "./format.js";
import { saved } from "./storage.js";
import { timeTicks } from "./time_ticks.js";

/** @import { Chart } from "./chart.js" */
/** @import { Session } from "./session.js" */
/** @import { Measure, Measures, Usage, View } from "./types.js" */

/**
 * @typedef {Pick<Chart, "name" | "shape" | "format">} Look
 * @typedef {Look & {field: Measure, about: (of: Measures) => string, none: string}} Figure
 */

const RANGES = new Map([
  [1, "1 h"],
  [6, "6 h"],
  [24, "24 h"],
  [168, "7 days"],
  [720, "30 days"],
  [2160, "90 days"],
]);
const NO_ANSWERS = "No model has answered in this time.";

/** @type {Figure[]} */
const FIGURES = [
  {
    field: "answers",
    name: "Answers",
    shape: "bars",
    format: whole,
    about: () => "of models",
    none: NO_ANSWERS,
  },
  {
    field: "latency_ms",
    name: "Latency",
    shape: "line",
    format: latency,
    about: (of) => `to a first token; at worst ${latency(of.slowest_ms ?? 0)}`,
    none: NO_ANSWERS,
  },
  {
    field: "tokens_a_second",
    name: "Tokens a second",
    shape: "line",
    format: rounded,
    about: () => "after the first token",
    none: "No answer was long enough to time.",
  },
  {
    field: "cache_hits",
    name: "Cache hits",
    shape: "share",
    format: percent,
    about: () => "of prompts' tokens",
    none: "No prompt was read in this time.",
  },
  {
    field: "accepted_drafts",
    name: "Accepted drafts",
    shape: "share",
    format: percent,
    about: () => "of drafted tokens",
    none: "Nothing was drafted in this time.",
  },
  {
    field: "tab_accept_rate",
    name: "Tab's accept rate",
    shape: "share",
    format: percent,
    about: (of) => `of ${plural(of.tab_shown ?? 0, "suggestion")}`,
    none: "Tab has suggested nothing in this time.",
  },
];

/** @param {Usage["points"]} points */
function table(points) {
  const rows = points
    .filter((point) => point.answers || point.tab_shown)
    .reverse()
    .map((point) => {
      const cells = FIGURES.map(({ field, format }) =>
        h("td", {}, point[field] === null ? "–" : format(point[field])),
      );
      return h(
        "tr",
        { key: point.time_ms },
        h("th", { scope: "row" }, moment(point.time_ms)),
        cells,
      );
    });
  const names = ["Time", ...FIGURES.map(({ name }) => name)].map((name) =>
    h("th", { scope: "col" }, name),
  );
  return h(
    "div.card.values",
    { tabindex: 0 },
    h("table", {}, h("thead", {}, h("tr", {}, names)), h("tbody", {}, rows)),
  );
}

/**
 * @param {Session} session
 * @param {() => void} refresh
 * @returns {View}
 */
export function usageView({ api, me }, refresh) {
  const root = host("main", "page usage");
  let hours = RANGES.has(Number(saved.get("hours"))) ? Number(saved.get("hours")) : 24;
  /** @type {(Usage & {span: Chart["span"], table: ReturnType<typeof table>}) | null} */
  let usage = null;
  /** @type {number | null} One time is pointed at in all the charts. */
  let pointedMs = null;
  let showsTable = false;

  /** @param {AbortSignal} signal */
  async function poll(signal) {
    const answer = await api.usage(hours, signal);
    const { points } = answer;
    const stepMs = answer.step_seconds * 1000;
    // The browser's clock may not be the server's.
    const toMs = Math.max(Date.now(), (points.at(-1)?.time_ms ?? 0) + stepMs / 2);
    const fromMs = Math.min(toMs - hours * 3_600_000, (points[0]?.time_ms ?? toMs) - stepMs / 2);
    usage = { ...answer, span: { from: fromMs, to: toMs, step: stepMs }, table: table(points) };
    draw();
  }

  /** @param {number | null} timeMs */
  function point(timeMs) {
    if (timeMs === pointedMs) return;
    pointedMs = timeMs;
    draw();
  }

  /**
   * @param {Figure} figure
   * @param {NonNullable<typeof usage>} shown
   */
  function card(figure, { points, total, span }) {
    const { field, name, shape, format } = figure;
    const samples = points.flatMap(({ time_ms, [field]: value }) =>
      value === null || (shape === "bars" && value === 0) ? [] : { at: time_ms, value },
    );
    const pointed = points.find(({ time_ms }) => time_ms === pointedMs);
    const measures = pointed ?? total;
    const value = measures[field];
    return h(
      "section.card.figure",
      { "aria-label": name },
      h(
        "h2",
        {},
        name,
        pointed && samples.length > 0 && h("span.muted", {}, moment(pointed.time_ms)),
      ),
      h(
        "p.clipped",
        {},
        h("strong.value", {}, value === null ? "–" : format(value)),
        value !== null && h("span.muted", {}, figure.about(measures)),
      ),
      samples.length > 0
        ? plot({
            name,
            shape,
            format,
            samples,
            span,
            ticks: timeTicks(span),
            spell: moment,
            pointedAt: pointedMs,
            point,
          })
        : h("p.plot.none.muted", {}, figure.none),
    );
  }

  /** @param {[number, string]} range */
  function rangeButton([length, label]) {
    const onclick = () => {
      hours = length;
      saved.set("hours", `${length}`);
      draw();
      refresh();
    };
    return h("button", { "aria-pressed": `${hours === length}`, onclick }, label);
  }

  function toggleTable() {
    showsTable = !showsTable;
    draw();
  }

  function draw() {
    const shown = usage;
    const whose = me.team ? (me.admin ? "Everybody's use" : "Your use") : "This machine's use";
    render(
      root,
      h(
        "div.toolbar",
        {},
        h(
          "div",
          {},
          h("h1", {}, "Usage"),
          h("p.muted", {}, shown ? `${whose}, in steps of ${duration(shown.span.step)}` : whose),
        ),
        h("div.chips", { role: "group", "aria-label": "Range" }, [...RANGES].map(rangeButton)),
      ),
      shown &&
        h(
          "div.figures",
          {},
          FIGURES.map((figure) => card(figure, shown)),
        ),
      shown &&
        h(
          "button.button",
          { "aria-expanded": `${showsTable}`, onclick: toggleTable },
          "Table of values",
        ),
      showsTable && shown?.table,
    );
  }

  draw();
  return { root, intervalMs: 5000, poll };
}
