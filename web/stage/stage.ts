/** The live stage: a diagram that shows the state of a fold, with a dot for each item. */

import type { Layout } from "../generated/kernel-types.ts";
import { inForceAt, routeKey } from "../log/actions.ts";
import type { Fold } from "../log/fold.ts";
import { itemOf } from "../log/visits.ts";
import { assign, svg } from "../ui/dom.ts";
import { Diagram } from "./diagram.ts";
import { addFollowedDots, addTravellingDots, type Dot, type Motion, restingDots } from "./dots.ts";
import { between } from "./geometry.ts";
import { RouteMap } from "./route-map.ts";
import { type Spot, Units } from "./units.ts";

const HALO_RADIUS = 10;
/** A copy is a diamond, whose corners reach this much further than a dot's edge. */
const DIAMOND_SCALE = 1.25;
/** A click that is further than this from every dot picks none. */
const CLICK_RADIUS = 24;

export class Stage {
  readonly diagram: Diagram;
  private readonly routes: RouteMap;
  private readonly dotLayer = svg("g", { class: "items" });
  private readonly haloLayer = svg("g", { class: "halos" });
  private readonly units: Units;
  /** The dots that are on the stage, by the keys of their visits. */
  private readonly drawn = new Map<number, Spot & { element: SVGElement }>();
  private followed: { id: number; journey: number[] } | undefined;

  constructor(
    private readonly fold: Fold,
    readonly layout: Layout,
  ) {
    this.diagram = new Diagram(layout, "The model’s places, and the items in them");
    this.diagram.root.append(this.dotLayer);
    this.units = new Units(fold, layout, this.diagram.root);
    this.diagram.root.append(this.haloLayer);
    this.routes = new RouteMap(this.diagram);
  }

  /** From the next frame on, rings this item, its copies and its units, or none. */
  follow(id: number | undefined): void {
    this.followed = id === undefined ? undefined : { id, journey: this.fold.log.journey(id) };
  }

  /** Draws the fold's present state. */
  draw(motion: Motion): void {
    const { fold, layout } = this;
    this.showReadings(motion.now);
    const dots = restingDots(fold, layout);
    if (this.followed) addFollowedDots(dots, fold, layout, this.followed.journey);
    addTravellingDots(dots, fold, layout, this.routes, motion);
    for (const [visit, { element }] of this.drawn) {
      if (dots.has(visit)) continue;
      element.remove();
      this.drawn.delete(visit);
    }
    for (const [visit, dot] of dots) this.drawDot(visit, dot, dot.isTravelling ? 1 : motion.easing);
    this.units.draw(this.drawn);
    this.drawHalos();
  }

  /** Returns the id of the item that is nearest to a click, if one is near. */
  itemAt(click: MouseEvent): number | undefined {
    const screenToStage = this.diagram.root.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(click.clientX, click.clientY).matrixTransform(screenToStage);
    let nearest: { id?: number; distance: number } = { distance: CLICK_RADIUS };
    for (const { id, position } of this.spots()) {
      const distance = Math.hypot(position[0] - x, position[1] - y);
      if (distance < nearest.distance) nearest = { id, distance };
    }
    return nearest.id;
  }

  private showReadings(now: number): void {
    const { fold, diagram } = this;
    const { down, unbound } = inForceAt(fold.log.header, now);
    for (const [place, { name, queue_limit, capacity }] of fold.log.catalog.places.entries()) {
      const [lowest, highest] = fold.log.rangeOf(place);
      const readings = {
        ...fold.at(place),
        queue_limit,
        capacity,
        lowest,
        highest,
        down: Number(down.has(name)),
      };
      diagram.showPlace(place, readings, fold.failedSeats(place));
    }
    for (const [edge, { from, to }] of this.layout.edges.entries()) {
      diagram.showEdge(edge, { unbound: Number(unbound.has(routeKey(from, to))) });
    }
  }

  private drawDot(visit: number, dot: Dot, easing: number): void {
    const { log } = this.fold;
    const id = itemOf(visit);
    const isCopy = visit !== id && !log.catalog.is_recorded;
    const before = this.drawn.get(visit);
    const element =
      before?.element ?? this.dotLayer.appendChild(svg(isCopy ? "path" : "circle", { "data-item": id }));
    const position = before ? between(before.position, dot.position, easing) : dot.position;
    const { radius } = dot;
    this.drawn.set(visit, { id, element, position, radius });
    const classes = `item ${dot.state} ${this.layout.item_classes[log.typeOf(id)]}`.trim();
    const [x, y] = [position[0].toFixed(1), position[1].toFixed(1)];
    if (isCopy) {
      const reach = Math.round(radius * DIAMOND_SCALE);
      const d = `M${x} ${y}m0 -${reach}l${reach} ${reach} -${reach} ${reach} -${reach} -${reach}z`;
      assign(element, { class: `${classes} copy`, d });
    } else assign(element, { class: classes, cx: x, cy: y, r: radius });
  }

  private spots(): Spot[] {
    return [...this.drawn.values(), ...this.units.spots];
  }

  private drawHalos(): void {
    const followed = this.followed ? this.spots().filter(({ id }) => id === this.followed?.id) : [];
    this.haloLayer.replaceChildren(
      ...followed.map(({ position: [cx, cy] }) => svg("circle", { class: "halo", cx, cy, r: HALO_RADIUS })),
    );
  }
}
