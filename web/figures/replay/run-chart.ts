/** A chart of some counts over a whole run. `templates/figures/charts.html` has the same elements. */

import type { Fold } from "../../log/fold.ts";
import type { Span } from "../../timeline/step-player.ts";
import type { ClockFace } from "../../ui/clock-text.ts";
import { html, svg } from "../../ui/dom.ts";
import { amount } from "../../ui/format.ts";
import { addReadout, type ReadoutPoint } from "../../ui/readout.ts";

const STEPS = 400;
/** The table for screen readers has a row for every so many steps. */
const STEPS_IN_A_ROW = 20;
const AREA_HEIGHT = 36;
const LINES_HEIGHT = 96;
/** The height of a line's label, as a percentage of its strip. */
const LABEL_HEIGHT = 15;

export interface Series {
  /** A line bears its label. A series with none is drawn as an area, and is known by its strip's title. */
  label?: string;
  className: string;
  /** A value at each of the times at which `sampleRun` reads. */
  values: number[];
}

export interface Strip {
  title: string;
  series: Series[];
  /** By default the scale takes in 0, 1 and all of its values. */
  highest?: number;
}

/** Returns what `read` finds at evenly spaced times, from `start` to `end`. It moves the fold. */
export function sampleRun<Value>(fold: Fold, end: number, read: () => Value, start = 0): Value[] {
  return Array.from({ length: STEPS + 1 }, (_, step) => {
    fold.seekTime(start + ((end - start) * step) / STEPS);
    return read();
  });
}

/** Returns a chart with a cursor, which is the part `cursor`. */
export function runChart(strips: Strip[], clock: ClockFace, note: string, span?: Span): HTMLElement {
  const { start, end } = span ?? { start: 0, end: clock.end };
  const name = span ? "This step" : "The whole run";
  const cursor = svg("line", { class: "cursor", "data-part": "cursor", y2: "100%" });
  const overlay = svg("svg", { class: "overlay", "aria-hidden": "true" }, cursor);
  const pointAt = (step: number): ReadoutPoint => ({
    x: (step / STEPS) * 100,
    heading: clock.text(start + ((end - start) * step) / STEPS),
    values: strips.flatMap(({ title, series }) =>
      series.map(({ label, values }): [string, string] => [
        label ? `${title}, ${label}` : title,
        amount(values[step] ?? 0),
      ]),
    ),
  });
  const points = Array.from({ length: STEPS + 1 }, (_, step) => pointAt(step));
  const chart = html(
    "div",
    { class: "run-chart", "data-chart": "", tabindex: 0, role: "group", "aria-label": name },
    html("div", { class: "strips", "data-plot": "" }, ...strips.flatMap(stripElements), overlay),
    ticks(clock.ticks(start, end).map(([share, text]) => [share * 100, text])),
    ...(note ? [html("p", { class: "axis-title" }, note)] : []),
    table(
      name,
      points.filter((_, step) => step % STEPS_IN_A_ROW === 0),
    ),
  );
  addReadout(chart, () => points);
  return chart;
}

/** Puts a chart in place of a replayer's earlier one. The first release's template calls that `queues`. */
export function replaceRunChart(figure: HTMLElement, chart: HTMLElement): void {
  figure.querySelector(".run-chart, .queues")?.replaceWith(chart);
}

/** Returns an axis with a tick at each of these percentages. */
export function ticks(marks: [x: number, text: string][]): SVGElement {
  const elements = marks.flatMap(([x, text]) => [
    svg("line", { class: "rule", x1: `${x}%`, x2: `${x}%`, y2: 4 }),
    svg("text", { x: `${x}%`, y: 17, class: x > 96 ? "last" : "" }, text),
  ]);
  return svg("svg", { class: "ticks", height: 22, "aria-hidden": "true" }, ...elements);
}

function stripElements({ title, series, highest }: Strip): Element[] {
  const all = series.flatMap(({ values }) => values);
  const [low, high] = [Math.min(0, ...all), highest ?? Math.max(1, ...all)];
  const y = (value: number) => 100 - ((value - low) / (high - low)) * 100;
  const corners = series.map(({ values }) => values.map((value, step) => `${step},${y(value).toFixed(1)}`));
  const shapes = series.map(({ label, className }, index) => {
    const points = corners[index]?.join(" ") ?? "";
    if (label) return svg("polyline", { class: `line ${className}`, points });
    return svg("polygon", { class: `area ${className}`, points: `0,100 ${points} ${STEPS},100` });
  });
  const [first = [], second] = corners;
  if (second)
    shapes.unshift(svg("polygon", { class: "gap", points: [...first, ...second.reverse()].join(" ") }));
  const strip = svg(
    "svg",
    { class: "strip", height: series[0]?.label ? LINES_HEIGHT : AREA_HEIGHT, "aria-hidden": "true" },
    svg("line", { class: "guide", x2: "100%" }),
    svg("svg", { viewBox: `0 0 ${STEPS} 100`, preserveAspectRatio: "none" }, ...shapes),
    svg("line", { class: "rule", x2: "100%", y1: "100%", y2: "100%" }),
    svg("text", { class: "y-tick", x: -6, y: 3 }, amount(high)),
    svg("text", { class: "y-tick", x: -6, y: "90%" }, amount(low)),
    ...lineLabels(series, y),
  );
  return [html("p", { class: "strip-title" }, title), strip];
}

/** Labels go where the lines are furthest apart, each over its own, and the lower under it if there is room. */
function lineLabels(series: Series[], y: (value: number) => number): SVGElement[] {
  const lines = series.filter(({ label }) => label);
  const heightsAt = (step: number) => lines.map(({ values }) => y(values[step] ?? 0));
  const spreads = Array.from(
    { length: STEPS + 1 },
    (_, step) => Math.max(...heightsAt(step)) - Math.min(...heightsAt(step)),
  );
  const step = spreads.lastIndexOf(Math.max(...spreads));
  const placed = lines.map((line, index) => ({ ...line, height: heightsAt(step)[index] ?? 0 }));
  let floor = 100;
  return placed
    .sort((a, b) => b.height - a.height)
    .map(({ label = "", className, height }, index) => {
      const hasRoomUnder = index === 0 && lines.length > 1 && height < 100 - 1.5 * LABEL_HEIGHT;
      const middle = Math.min(floor - LABEL_HEIGHT / 2, height + (hasRoomUnder ? 0.8 : -0.7) * LABEL_HEIGHT);
      floor = middle - LABEL_HEIGHT / 2;
      // The strip's title is just above it.
      const inside = Math.max(middle, LABEL_HEIGHT * (lines.length - index - 0.5));
      const position = {
        x: `${(step / STEPS) * 100}%`,
        y: `${inside}%`,
        "text-anchor": step > STEPS / 2 ? "end" : "start",
      };
      return svg("text", { class: `line-label ${className}`, ...position }, label);
    });
}

function table(caption: string, points: ReadoutPoint[]): HTMLElement {
  const names = ["Time", ...(points[0]?.values ?? []).map(([name]) => name)];
  const rows = points.map(({ heading, values }) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, heading),
      ...values.map(([, value]) => html("td", {}, value)),
    ),
  );
  const head = html("thead", {}, html("tr", {}, ...names.map((name) => html("th", { scope: "col" }, name))));
  return html(
    "div",
    { class: "unseen" },
    html("table", {}, html("caption", {}, caption), head, html("tbody", {}, ...rows)),
  );
}
