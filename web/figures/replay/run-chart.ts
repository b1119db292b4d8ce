/** The chart under a scrubber, which shows some counts over the whole run. */

import type { Fold } from "../../log/fold.ts";
import { assign, part, svg } from "../../ui/dom.ts";

const STEPS = 400;
const HEIGHT = 100;

export interface Line {
  className: string;
  /** A value at each of the times at which `sampleRun` reads. */
  values: number[];
}

/** Returns what `read` finds at evenly spaced times, from the start to the horizon. It moves the fold. */
export function sampleRun<Value>(fold: Fold, read: () => Value): Value[] {
  return Array.from({ length: STEPS + 1 }, (_, step) => {
    fold.seekTime((fold.log.catalog.horizon * step) / STEPS);
    return read();
  });
}

/** Draws lines on one scale from 0, and returns the top of that scale. */
export function drawLines(figure: HTMLElement, lines: Line[]): number {
  const top = Math.max(1, ...lines.map(({ values }) => Math.max(...values)));
  const polylines = lines.map(({ className, values }) => {
    const points = values.map((value, step) => `${step},${(HEIGHT - (value / top) * HEIGHT).toFixed(1)}`);
    return svg("polyline", { class: `line ${className}`, points: points.join(" ") });
  });
  assign(part(figure, "queues"), { viewBox: `0 0 ${STEPS} ${HEIGHT}` }).replaceChildren(...polylines);
  return top;
}
