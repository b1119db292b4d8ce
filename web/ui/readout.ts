/** A chart's values at the point that the reader hovers over, taps, or reaches with the arrow keys. */

import { html } from "./dom.ts";

export interface ReadoutPoint {
  /** A percentage of the plot's width. A row of a chart of bars has none. */
  x: number | undefined;
  row?: Element;
  heading: string;
  values: [name: string, value: string][];
}

const KEY_STEPS: Record<string, number> = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
/** The arrow keys cross a chart in at most this many presses. */
const MOST_PRESSES = 50;

/** Gives a chart its readout. By default the points are the rows of its table. */
export function addReadout(chart: HTMLElement, findPoints = () => pointsInTable(chart)): void {
  const box = html("div", { class: "readout", role: "status" });
  const line = html("div", { class: "readout-line" });
  const plot = () => (chart.querySelector("[data-plot]") ?? chart).getBoundingClientRect();
  let points: ReadoutPoint[] | undefined;
  let shown = 0;

  function show(index: number): void {
    points ??= findPoints();
    shown = Math.min(points.length - 1, Math.max(0, index));
    const point = points[shown];
    if (!point) return;
    const rows = point.values.map(([name, value]) => html("span", {}, `${name} `, html("b", {}, value)));
    box.replaceChildren(html("b", {}, point.heading), ...rows);
    chart.append(box, line);
    const [frame, area] = [chart.getBoundingClientRect(), point.row?.getBoundingClientRect() ?? plot()];
    const x = area.left - frame.left + (area.width * (point.x ?? 0)) / 100;
    const top = (point.row ? area.bottom : area.top) - frame.top;
    const beside = x > frame.width / 2 ? x - box.offsetWidth - 10 : x + 10;
    const left = Math.max(0, Math.min(frame.width - box.offsetWidth, beside));
    Object.assign(box.style, { left: `${left}px`, top: `${top}px` });
    Object.assign(line.style, {
      left: `${x}px`,
      top: `${top}px`,
      height: `${point.row ? 0 : area.height}px`,
    });
  }

  function hide(): void {
    box.remove();
    line.remove();
  }

  function showNearest({ clientX, clientY }: PointerEvent): void {
    points ??= findPoints();
    const { left, width } = plot();
    const distances = points.map(({ x = 0, row }) => {
      const area = row?.getBoundingClientRect();
      return Math.abs(area ? area.top + area.height / 2 - clientY : left + (width * x) / 100 - clientX);
    });
    show(distances.indexOf(Math.min(...distances)));
  }

  chart.onpointermove = showNearest;
  chart.onpointerdown = showNearest;
  chart.onpointerleave = ({ pointerType }) => pointerType === "mouse" && hide();
  chart.onfocus = () => show(shown);
  chart.onblur = hide;
  chart.onkeydown = (event) => {
    if (event.key === "Escape") hide();
    const step = KEY_STEPS[event.key];
    if (!step) return;
    event.preventDefault();
    show(shown + step * Math.ceil((points?.length ?? 1) / MOST_PRESSES));
  };
}

function pointsInTable(chart: HTMLElement): ReadoutPoint[] {
  const [headings, ...rows] = chart.querySelector("table")?.rows ?? [];
  const textsOf = (row?: HTMLTableRowElement) =>
    [...(row?.cells ?? [])].map((cell) => cell.textContent.trim());
  const [axis, ...names] = textsOf(headings);
  return rows.map((row) => {
    const [heading = "", ...cells] = textsOf(row);
    const values = cells.map((cell, index): [string, string] => [names[index] ?? "", cell]);
    // A bare number says nothing without its axis.
    const isBare = row.dataset.x && /^[\d.,−%-]+$/.test(heading);
    const point = {
      heading: isBare ? `${axis}: ${heading}` : heading,
      values: values.filter(([, value]) => value),
    };
    return row.dataset.x ? { ...point, x: Number(row.dataset.x) } : { ...point, x: undefined, row };
  });
}
