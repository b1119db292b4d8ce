/** All of the stage but its items: the shapes of a layout, as elements that follow their readings. */

import type { Cells, Layout, Layouts, Reading, Shape } from "../generated/kernel-types.ts";
import { routeKey } from "../log/actions.ts";
import { assign, svg } from "../ui/dom.ts";
import { cellElements } from "./cells.ts";
import { applyRules, type Readings } from "./rules.ts";

/** A stage grows with its figure up to this, as its still does. */
const LARGEST_SCALE = 1.35;
/** Below this width the tall layout takes over, as it does for stills in stage.css. */
const NARROW_WIDTH = 590;

/** Returns the layout that suits a box of this width. */
export function fittingLayout({ wide, medium, tall }: Layouts, width: number): Layout {
  if (width < NARROW_WIDTH) return tall;
  return wide.is_overview || wide.width <= width ? wide : (medium ?? (tall.is_overview ? wide : tall));
}

/** The shapes that follow one place or one edge. */
class ShapeGroup {
  readonly members: { shape: Shape; element: SVGElement }[] = [];
  private shown: Readings | undefined;
  private shownFailures = "";

  /** Returns the first element that has this tag. */
  find<Tag extends keyof SVGElementTagNameMap>(tag: Tag): SVGElementTagNameMap[Tag] | undefined {
    return this.members.find(({ shape }) => shape.tag === tag)?.element as
      | SVGElementTagNameMap[Tag]
      | undefined;
  }

  show(readings: Readings, failedSeats: number[] = []): void {
    const { shown } = this;
    const isSame =
      shown && (Object.keys(readings) as Reading[]).every((name) => readings[name] === shown[name]);
    if (isSame && this.shownFailures === failedSeats.join()) return;
    this.shown = readings;
    this.shownFailures = failedSeats.join();
    for (const { shape, element } of this.members) {
      const hasFailed = failedSeats.includes(shape.seat ?? -1);
      applyRules(element, shape, hasFailed ? { ...readings, seat_failed: 1 } : readings);
    }
  }
}

export class Diagram {
  readonly root: SVGSVGElement;
  private readonly places: ShapeGroup[];
  private readonly edges: ShapeGroup[];
  /** The rows of logs, each with the levels that it was last drawn for. */
  private readonly cellRows: { cells: Cells; element: SVGElement; shown?: string }[] = [];

  constructor(
    readonly layout: Layout,
    title: string,
  ) {
    const { width, height } = layout;
    this.places = layout.places.map(() => new ShapeGroup());
    this.edges = layout.edges.map(() => new ShapeGroup());
    this.root = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title });
    assign(this.root, { width: Math.round(width * LARGEST_SCALE) }).classList.toggle(
      "overview",
      layout.is_overview,
    );
    for (const shape of layout.shapes) this.root.append(this.create(shape, undefined));
  }

  showPlace(place: number, readings: Readings, failedSeats: number[]): void {
    this.places[place]?.show(readings, failedSeats);
  }

  showEdge(edge: number, readings: Readings): void {
    this.edges[edge]?.show(readings);
  }

  showCells(levelOf: (place: number) => number): void {
    for (const row of this.cellRows) {
      const levels = [...row.cells.ends, ...row.cells.marks, row.cells.stray_from ?? []]
        .flat()
        .map(levelOf)
        .join();
      if (levels !== row.shown) row.element.replaceChildren(...cellElements(row.cells, levelOf));
      row.shown = levels;
    }
  }

  /** Returns what stands for the places with these names: their cards, and the rows of logs that they host. */
  elementsOf(names: string[]): SVGElement[] {
    const all = [...this.root.querySelectorAll<SVGElement>("[data-place]")];
    return names.flatMap((name) => all.filter(({ dataset }) => dataset.place === name));
  }

  /** Returns the name of the place that is under a point of the window, or the nearest within `reach` of it. */
  placeAt({ clientX, clientY }: MouseEvent, reach = 0): string | undefined {
    let nearest: { name?: string | undefined; distance: number } = { distance: reach };
    for (const element of this.root.querySelectorAll<SVGElement>("[data-place]")) {
      const { left, right, top, bottom } = element.getBoundingClientRect();
      const distance = Math.max(0, left - clientX, clientX - right, top - clientY, clientY - bottom);
      // A row comes after the card that it is in, and so wins a tie.
      if (distance <= nearest.distance) nearest = { name: element.dataset.place, distance };
    }
    return nearest.name;
  }

  /** Hides the routes that fewer moves than this took, but for each place's busiest way in and way out. */
  hideRoutesBelow(moves: number): void {
    for (const [index, edge] of this.layout.edges.entries()) {
      for (const { element } of this.edges[index]?.members ?? []) {
        if (element.parentNode === this.root)
          element.classList.toggle("rare", !edge.is_main && edge.moves < moves);
      }
    }
  }

  /** Marks these places, and no others, as ones that a story has lit or that the reader has picked. */
  mark(names: string[], look: "lit" | "picked"): void {
    for (const element of this.root.querySelectorAll<SVGElement>("[data-place]")) {
      element.classList.toggle(look, names.includes(element.dataset.place ?? ""));
    }
  }

  /** Lights the route with this `routeKey`, or none. */
  lightRoute(key: string | undefined): void {
    for (const [edge, { from, to }] of this.layout.edges.entries()) {
      for (const { element } of this.edges[edge]?.members ?? []) {
        if (element.parentNode === this.root) element.classList.toggle("lit", routeKey(from, to) === key);
      }
    }
  }

  /** Gives routes other labels, which are by the names at their ends. */
  relabel(labels: Record<string, string>): void {
    for (const [edge, { from, to }] of this.layout.edges.entries()) {
      const label = labels[routeKey(from, to)];
      if (label !== undefined) this.edges[edge]?.find("text")?.replaceChildren(label);
    }
  }

  private create(shape: Shape, parentGroup: ShapeGroup | undefined): SVGElement {
    const element = svg(shape.tag as keyof SVGElementTagNameMap, shape.attributes);
    const group = this.places[shape.place ?? -1] ?? this.edges[shape.edge ?? -1] ?? parentGroup;
    group?.members.push({ shape, element });
    if (shape.cells) this.cellRows.push({ cells: shape.cells, element });
    if (shape.text) element.append(shape.text);
    for (const child of shape.children ?? []) element.append(this.create(child, group));
    return element;
  }
}
