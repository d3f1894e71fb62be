// One measure over time, or over steps. The SVG is stretched to fit, and its labels are HTML, which is not.

import { h } from "./dom.js";

/**
 * @typedef {object} Chart
 * @property {string} name
 * @property {{at: number, value: number}[]} samples Oldest first. A missing step is a gap.
 * @property {{from: number, to: number, step: number}} span
 * @property {{at: number, label: string}[]} ticks
 * @property {(at: number) => string} spell
 * @property {[number, number]} [range] Of the values. By default, from 0 to a round number.
 * @property {"line" | "share" | "bars"} shape A share's axis ends at 1.
 * @property {(value: number) => string} format
 * @property {number | null} pointedAt
 * @property {(at: number | null) => void} point
 */

const SIZE = 1000;

/**
 * The first round number at or above `value` whose half is round too.
 * @param {number} value
 */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 2)));
  return unit * ([1, 2, 4, 6, 8].find((factor) => factor * unit >= Math.max(value, 2)) ?? 10);
}

/**
 * @param {Chart} chart
 * @param {(value: number) => number} height From 0 to 1.
 */
function paths({ samples, span, shape }, height) {
  const { from, to, step } = span;
  /** @param {number} at */
  const x = (at) => (((at - from) / (to - from)) * SIZE).toFixed(1);
  /** @param {number} value */
  const y = (value) => ((1 - height(value)) * SIZE).toFixed(1);
  if (shape === "bars") {
    const half = Math.max(step * 0.38, (to - from) / 600);
    const bars = samples.map(
      ({ at, value }) => `M${x(at - half)} ${SIZE}V${y(value)}H${x(at + half)}V${SIZE}z`,
    );
    return [h("path.bars", { d: bars.join("") })];
  }

  /** @type {Chart["samples"][]} */
  const runs = [];
  for (const sample of samples) {
    const run = runs.at(-1);
    if (run && sample.at - (run.at(-1)?.at ?? 0) < step * 1.5) run.push(sample);
    else runs.push([sample]);
  }
  let [areas, lines, dots] = ["", "", ""];
  for (const run of runs) {
    const through = `M${run.map(({ at, value }) => `${x(at)} ${y(value)}`).join("L")}`;
    if (run.length === 1) {
      dots += `${through}h.01`;
    } else {
      lines += through;
      areas += `${through}V${SIZE}H${x(run[0]?.at ?? 0)}z`;
    }
  }
  return [h("path.area", { d: areas }), h("path.curve", { d: lines }), h("path.dots", { d: dots })];
}

/**
 * It is a slider over its samples, which gives keys and screen readers each value.
 * @param {Chart} chart With at least one sample.
 */
export function plot(chart) {
  const { samples, span, format, point } = chart;
  const most =
    chart.shape === "share" ? 1 : ceiling(Math.max(...samples.map(({ value }) => value)));
  const [bottom, top] = chart.range ?? [0, most];
  /** @param {number} value */
  const height = (value) => (value - bottom) / (top - bottom);
  /** @param {number} at */
  const share = (at) => (at - span.from) / (span.to - span.from);
  const pointed = samples.find(({ at }) => at === chart.pointedAt);
  const last = samples.length - 1;
  const index = pointed ? samples.indexOf(pointed) : last;
  const spoken = samples[index];

  /** @param {PointerEvent & {currentTarget: HTMLElement}} event */
  const onpointermove = ({ currentTarget, clientX }) => {
    const { left, width } = currentTarget.getBoundingClientRect();
    /** @param {{at: number}} sample */
    const distance = ({ at }) => Math.abs(share(at) - (clientX - left) / width);
    point(samples.reduce((best, sample) => (distance(sample) < distance(best) ? sample : best)).at);
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const next = {
      ArrowLeft: index - 1,
      ArrowDown: index - 1,
      ArrowRight: index + 1,
      ArrowUp: index + 1,
      Home: 0,
      End: last,
    }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    point(samples[next]?.at ?? chart.pointedAt);
  };
  const slider = {
    role: "slider",
    tabindex: 0,
    "aria-label": chart.name,
    "aria-valuemin": 0,
    "aria-valuemax": last,
    "aria-valuenow": index,
    "aria-valuetext": spoken && `${format(spoken.value)}, ${chart.spell(spoken.at)}`,
    onkeydown,
    onpointermove,
    onpointerdown: onpointermove,
    onpointerleave: (/** @type {PointerEvent} */ event) =>
      event.pointerType === "mouse" && point(null),
    onfocus: () => point(spoken?.at ?? null),
    onblur: () => point(null),
  };

  return h(
    "div.plot",
    {},
    h(
      "div.y",
      { "aria-hidden": true },
      [top, (top + bottom) / 2, bottom].map((value) => h("span", {}, value ? format(value) : "0")),
    ),
    h(
      "div.canvas",
      slider,
      h(
        "svg",
        { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" },
        h("path.grid", { d: `M0 0H${SIZE}M0 ${SIZE / 2}H${SIZE}M0 ${SIZE}H${SIZE}` }),
        paths(chart, height),
      ),
      pointed && h("span.cursor", { "--x": share(pointed.at), "--y": height(pointed.value) }),
    ),
    h(
      "div.x",
      { "aria-hidden": true },
      chart.ticks.map(({ at, label }) => h("span", { "--x": share(at) }, label)),
    ),
  );
}
