/** The live stage: a diagram that shows the state of a fold, with a dot for each item. */

import type { Layout } from "../generated/kernel-types.ts";
import { inForceAt, routeKey } from "../log/actions.ts";
import type { Fold } from "../log/fold.ts";
import { itemOf } from "../log/visits.ts";
import { assign, svg } from "../ui/dom.ts";
import { Diagram } from "./diagram.ts";
import { addFollowedDot, addTravellingDots, type Dot, type Motion, restingDots } from "./dots.ts";
import { between, type Point } from "./geometry.ts";
import { RouteMap } from "./route-map.ts";

const HALO_RADIUS = 10;
/** A click that is further than this from every dot picks none. */
const CLICK_RADIUS = 24;

export class Stage {
  readonly diagram: Diagram;
  private readonly routes: RouteMap;
  private readonly dotLayer = svg("g", { class: "items" });
  private readonly halo = svg("circle", { class: "halo", r: 0 });
  /** The dots that are on the stage, by the keys of their visits. */
  private readonly drawn = new Map<number, { element: SVGCircleElement; position: Point }>();
  private followed: { id: number; journey: number[] } | undefined;

  constructor(
    private readonly fold: Fold,
    readonly layout: Layout,
  ) {
    this.diagram = new Diagram(layout, "The model’s places, and the items in them");
    this.diagram.root.append(this.dotLayer, this.halo);
    this.routes = new RouteMap(this.diagram);
  }

  /** From the next frame on, rings this item, or none. */
  follow(id: number | undefined): void {
    this.followed = id === undefined ? undefined : { id, journey: this.fold.log.journey(id) };
  }

  /** Draws the fold's present state. */
  draw(motion: Motion): void {
    const { fold, layout } = this;
    this.showReadings(motion.now);
    const dots = restingDots(fold, layout);
    if (this.followed) addFollowedDot(dots, fold, layout, this.followed.journey);
    addTravellingDots(dots, fold, layout, this.routes, motion);
    for (const [visit, { element }] of this.drawn) {
      if (dots.has(visit)) continue;
      element.remove();
      this.drawn.delete(visit);
    }
    for (const [visit, dot] of dots) this.drawDot(visit, dot, dot.isTravelling ? 1 : motion.easing);
    this.drawHalo();
  }

  /** Returns the id of the item that is nearest to a click, if one is near. */
  itemAt(click: MouseEvent): number | undefined {
    const screenToStage = this.diagram.root.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(click.clientX, click.clientY).matrixTransform(screenToStage);
    let nearest: { id?: number; distance: number } = { distance: CLICK_RADIUS };
    for (const [visit, { position }] of this.drawn) {
      const distance = Math.hypot(position[0] - x, position[1] - y);
      if (distance < nearest.distance) nearest = { id: itemOf(visit), distance };
    }
    return nearest.id;
  }

  private showReadings(now: number): void {
    const { fold, diagram } = this;
    const { down, unbound } = inForceAt(fold.log.header, now);
    for (const [place, { name, queue_limit, capacity }] of fold.log.catalog.places.entries()) {
      diagram.showPlace(place, { ...fold.at(place), queue_limit, capacity, down: Number(down.has(name)) });
    }
    for (const [edge, { from, to }] of this.layout.edges.entries()) {
      diagram.showEdge(edge, { unbound: Number(unbound.has(routeKey(from, to))) });
    }
  }

  private drawDot(visit: number, dot: Dot, easing: number): void {
    const id = itemOf(visit);
    const before = this.drawn.get(visit);
    const element = before?.element ?? this.dotLayer.appendChild(svg("circle", { "data-item": id }));
    const position = before ? between(before.position, dot.position, easing) : dot.position;
    this.drawn.set(visit, { element, position });
    const sourceClasses = this.layout.item_classes[this.fold.log.sourceOf(id)];
    const classes = sourceClasses ? `item ${dot.state} ${sourceClasses}` : `item ${dot.state}`;
    assign(element, {
      class: classes,
      cx: position[0].toFixed(1),
      cy: position[1].toFixed(1),
      r: dot.radius,
    });
  }

  private drawHalo(): void {
    for (const [visit, { position }] of this.drawn) {
      if (itemOf(visit) !== this.followed?.id) continue;
      assign(this.halo, { cx: position[0], cy: position[1], r: HALO_RADIUS });
      return;
    }
    assign(this.halo, { r: 0 });
  }
}
