/** The chart under a scrubber, which shows some counts over the whole run. */

import type { Fold } from "../../log/fold.ts";
import { assign, part, svg } from "../../ui/dom.ts";

const STEPS = 400;
const HEIGHT = 100;

export interface Line {
  className: string;
  /** A value at each of the times at which `sampleRun` reads. */
  values: number[];
  /** The ends of a scale of its own, if it does not share the chart's. */
  range?: [lowest: number, highest: number];
}

/** Returns what `read` finds at evenly spaced times, from the start to `end`. It moves the fold. */
export function sampleRun<Value>(fold: Fold, end: number, read: () => Value): Value[] {
  return Array.from({ length: STEPS + 1 }, (_, step) => {
    fold.seekTime((end * step) / STEPS);
    return read();
  });
}

/** Draws lines, and returns the ends of the scale that they share, which takes in 0 and 1. */
export function drawLines(figure: HTMLElement, lines: Line[]): [lowest: number, highest: number] {
  const sharing = lines.filter(({ range }) => !range);
  const shared: [number, number] = [
    Math.min(0, ...sharing.map(({ values }) => Math.min(...values))),
    Math.max(1, ...sharing.map(({ values }) => Math.max(...values))),
  ];
  const polylines = lines.map(({ className, values, range: [lowest, highest] = shared }) => {
    const y = (value: number) => HEIGHT - ((value - lowest) / (highest - lowest || 1)) * HEIGHT;
    const points = values.map((value, step) => `${step},${y(value).toFixed(1)}`);
    return svg("polyline", { class: `line ${className}`, points: points.join(" ") });
  });
  assign(part(figure, "queues"), { viewBox: `0 0 ${STEPS} ${HEIGHT}` }).replaceChildren(...polylines);
  return shared;
}
