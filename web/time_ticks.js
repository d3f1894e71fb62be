// The labels of an axis of time.

import { clock, day } from "./format.js";

/** @import { Chart } from "./chart.js" */

const HOUR_MS = 3_600_000;
/** @type {[number, number][]} Hours between labels, for spans of up to so many hours. */
const TICKS = [
  [2, 0.25],
  [8, 2],
  [30, 6],
  [200, 48],
  [800, 168],
  [Infinity, 504],
];

/**
 * Round local times, clear of both ends.
 * @param {Chart["span"]} span
 */
export function timeTicks({ from: fromMs, to: toMs }) {
  const [, hours = 1] = TICKS.find(([most]) => toMs - fromMs <= most * HOUR_MS) ?? [];
  const marginMs = (toMs - fromMs) / 14;
  const date = new Date(fromMs);
  const found = [];
  for (
    date.setHours(0, 0, 0, 0);
    date.getTime() < toMs - marginMs;
    date.setMinutes(date.getMinutes() + hours * 60)
  ) {
    const timeMs = date.getTime();
    if (timeMs > fromMs + marginMs)
      found.push({ at: timeMs, label: hours < 24 ? clock(timeMs) : day(timeMs) });
  }
  return found;
}
