/** The lines along which items travel between the cards of a diagram. */

import type { Card } from "../generated/kernel-types.ts";
import type { Diagram } from "./diagram.ts";
import type { Point } from "./geometry.ts";

const SEGMENTS_IN_A_ROUTE = 24;

export class RouteMap {
  /** For each place's name, the edges that leave it. */
  private readonly edgesFrom = new Map<string, { edge: number; to: string }[]>();
  private readonly pointsByEdge = new Map<number, Point[]>();

  constructor(private readonly diagram: Diagram) {
    for (const { name } of diagram.layout.places) this.edgesFrom.set(name, []);
    for (const [edge, { from, to }] of diagram.layout.edges.entries())
      this.edgesFrom.get(from)?.push({ edge, to });
  }

  /**
   * Returns points along the shortest way between two cards: one route, or several when an item has balked.
   * There are none if no way is drawn.
   */
  pointsBetween(origin: Card, destination: Card): Point[] {
    // A map is iterated in order of insertion, so this is a breadth-first search.
    const edgesToReach = new Map<string, number[]>([[origin.name, []]]);
    for (const [name, edgesSoFar] of edgesToReach) {
      for (const { edge, to } of this.edgesFrom.get(name) ?? []) {
        const edges = [...edgesSoFar, edge];
        if (to === destination.name) return edges.flatMap((leg) => this.pointsOf(leg));
        if (!edgesToReach.has(to)) edgesToReach.set(to, edges);
      }
    }
    return [];
  }

  private pointsOf(edge: number): Point[] {
    const points =
      this.pointsByEdge.get(edge) ?? samplePath(this.diagram.pathElement(edge) as SVGPathElement);
    this.pointsByEdge.set(edge, points);
    return points;
  }
}

function samplePath(path: SVGPathElement): Point[] {
  const length = path.getTotalLength();
  return Array.from({ length: SEGMENTS_IN_A_ROUTE + 1 }, (_, index): Point => {
    const { x, y } = path.getPointAtLength((length * index) / SEGMENTS_IN_A_ROUTE);
    return [x, y];
  });
}
