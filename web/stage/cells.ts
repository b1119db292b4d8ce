/** The numbered cells of a log's card. `_cell_elements` in simreel/site/figures/stage.py draws the same. */

import type { Cells } from "../generated/kernel-types.ts";
import { svg } from "../ui/dom.ts";

/** Returns the latest cells of a log, or every other one's number. The view moves on two at a time. */
export function cellElements(cells: Cells, levelOf: (place: number) => number): SVGElement[] {
  const { pitch, count, end, y } = cells;
  const first = 2 * Math.max(0, Math.ceil((Math.max(...cells.ends.map(levelOf)) - count) / 2));
  return Array.from({ length: count }, (_, column) => {
    const [number, x] = [first + column, cells.x + column * pitch];
    if (end === null) {
      const position = { x: x + Math.floor(pitch / 2), y };
      return number % 2 === 0 ? [svg("text", { class: "offset", ...position }, String(number))] : [];
    }
    if (number >= levelOf(end)) return [];
    const mark = cells.marks.findIndex((place) => number < levelOf(place));
    const outline = { x: x + 1, y, width: pitch - 2, height: pitch - 1, rx: 2 };
    const isStray = cells.stray_from !== null && number >= levelOf(cells.stray_from);
    const look = isStray ? " stray" : mark < 0 ? "" : ` mark-${mark}`;
    return [svg("rect", { class: `cell${look}`, ...outline })];
  }).flat();
}
