/** All of the stage but its items: the shapes of a layout, as elements that follow their readings. */

import type { Edge, Layout, Reading, Shape } from "../generated/kernel-types.ts";
import { routeKey } from "../log/actions.ts";
import { assign, svg } from "../ui/dom.ts";
import { applyRules, type Readings } from "./rules.ts";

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

  constructor(
    readonly layout: Layout,
    title: string,
  ) {
    const { width, height } = layout;
    this.places = layout.places.map(() => new ShapeGroup());
    this.edges = layout.edges.map(() => new ShapeGroup());
    this.root = svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": title });
    if (layout.scroll_width) assign(this.root, { class: "scrolls", width: layout.scroll_width });
    for (const shape of layout.shapes) this.root.append(this.create(shape, undefined));
  }

  showPlace(place: number, readings: Readings, failedSeats: number[]): void {
    this.places[place]?.show(readings, failedSeats);
  }

  showEdge(edge: number, readings: Readings): void {
    this.edges[edge]?.show(readings);
  }

  /** Returns the element that holds the card of the place with this name. */
  cardElement(name: string | undefined): SVGGElement | undefined {
    return this.places[this.layout.places.findIndex((card) => card.name === name)]?.find("g");
  }

  /** Returns the element that draws an edge. */
  pathElement(edge: number): SVGPathElement | undefined {
    return this.edges[edge]?.find("path");
  }

  /** Lights the cards of these places, and no others. */
  highlight(names: string[]): void {
    for (const [place, { name }] of this.layout.places.entries()) {
      this.places[place]?.find("g")?.classList.toggle("lit", names.includes(name));
    }
  }

  /** Gives routes the labels that they have among the edges of another layout. */
  relabel(edges: Edge[]): void {
    const labels = new Map(edges.map(({ from, to, label }) => [routeKey(from, to), label]));
    for (const [edge, { from, to }] of this.layout.edges.entries()) {
      const label = labels.get(routeKey(from, to));
      if (label !== undefined) this.edges[edge]?.find("text")?.replaceChildren(label);
    }
  }

  private create(shape: Shape, parentGroup: ShapeGroup | undefined): SVGElement {
    const element = svg(shape.tag as keyof SVGElementTagNameMap, shape.attributes);
    const group = this.places[shape.place ?? -1] ?? this.edges[shape.edge ?? -1] ?? parentGroup;
    group?.members.push({ shape, element });
    if (shape.text) element.append(shape.text);
    for (const child of shape.children ?? []) element.append(this.create(child, group));
    return element;
  }
}
