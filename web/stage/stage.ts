/** The live stage: a diagram that shows the state of a fold, with a dot for each item. */

import type { Card, Layout } from "../generated/kernel-types.ts";
import { inForceAt, routeKey } from "../log/actions.ts";
import type { Fold } from "../log/fold.ts";
import { itemOf } from "../log/visits.ts";
import { assign, svg } from "../ui/dom.ts";
import { Diagram } from "./diagram.ts";
import { addFollowedDots, addTravellingDots, type Dot, type Motion, restingDots } from "./dots.ts";
import { between } from "./geometry.ts";
import { RouteMap } from "./route-map.ts";
import { type Spot, Units } from "./units.ts";

const HALO_GAP = 4.5;
/** A copy is a diamond, whose corners reach this much further than a dot's edge. */
const DIAMOND_SCALE = 1.25;
/** A click that is further than this from every dot picks none. */
const CLICK_RADIUS = 18;
const ICON_SCALE = 1.4;
const LEAST_RADIUS_FOR_AN_ICON = 5;

interface DrawnDot {
  element: SVGElement;
  icon: SVGElement | undefined;
  card: Card | undefined;
}

export class Stage {
  readonly diagram: Diagram;
  /** The ids of the items that an action has published, which are outlined. */
  published: ReadonlySet<number> = new Set();
  private readonly routes: RouteMap;
  private readonly dotLayer = svg("g", { class: "items" });
  private readonly iconLayer = svg("g", { class: "items" });
  private readonly haloLayer = svg("g", { class: "halos" });
  private readonly units: Units;
  /** The dots that are on the stage, by the keys of their visits. */
  private readonly drawn = new Map<number, Spot & DrawnDot>();
  private followed: { id: number; journey: number[] } | undefined;

  constructor(
    private readonly fold: Fold,
    readonly layout: Layout,
    items: string,
  ) {
    this.diagram = new Diagram(layout, `The process, and the ${items} in it`);
    this.diagram.root.append(this.dotLayer);
    if (layout.item_icons.some(Boolean)) this.diagram.root.append(this.iconLayer);
    this.units = new Units(fold, layout, this.diagram.root);
    this.diagram.root.append(this.haloLayer);
    this.routes = new RouteMap(layout, !fold.log.catalog.is_recorded);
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
    for (const [visit, { element, icon }] of this.drawn) {
      if (dots.has(visit)) continue;
      element.remove();
      icon?.remove();
      this.drawn.delete(visit);
    }
    for (const [visit, dot] of dots) this.drawDot(visit, dot, motion.easing);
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

  /** The ring round the item that is followed, if that is on the stage. */
  get halo(): Element | null {
    return this.haloLayer.firstElementChild;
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
    diagram.showCells((place) => fold.at(place).total);
    for (const [edge, { from, to }] of this.layout.edges.entries()) {
      diagram.showEdge(edge, { unbound: Number(unbound.has(routeKey(from, to))) });
    }
  }

  private drawDot(visit: number, dot: Dot, easing: number): void {
    const { log } = this.fold;
    const id = itemOf(visit);
    const isCopy = visit !== id && !log.catalog.is_recorded;
    const { radius, state, card } = dot;
    const before = this.drawn.get(visit);
    // A dot eases only within one card. Between cards it would cross their labels.
    const position =
      before && card && before.card === card ? between(before.position, dot.position, easing) : dot.position;
    const tag = isCopy || state === "lost" ? "path" : "circle";
    const kept = before?.element.tagName === tag ? before.element : before?.element.remove();
    const element = kept ?? this.dotLayer.appendChild(svg(tag, { "data-item": id }));
    this.drawn.set(visit, {
      id,
      element,
      position,
      radius,
      card,
      icon: this.drawIcon(id, { ...dot, position }, before?.icon),
    });
    const outline = this.published.has(id) ? " published" : "";
    const classes = `item ${state} ${this.layout.item_classes[log.typeOf(id)]}`.trim() + outline;
    const [x, y] = [position[0].toFixed(1), position[1].toFixed(1)];
    const reach = Math.round(radius * DIAMOND_SCALE);
    if (state === "lost") {
      assign(element, { class: classes, d: `M${x} ${y}m0 ${reach}l${reach} ${-2 * reach}h${-2 * reach}z` });
    } else if (isCopy) {
      const d = `M${x} ${y}m0 -${reach}l${reach} ${reach} -${reach} ${reach} -${reach} -${reach}z`;
      assign(element, { class: `${classes} copy`, d });
    } else assign(element, { class: classes, cx: x, cy: y, r: radius });
  }

  /** Lays an item's icon on its dot, if it has one and the dot is large enough, and returns its element. */
  private drawIcon(
    id: number,
    { position, radius, state }: Dot,
    before: SVGElement | undefined,
  ): SVGElement | undefined {
    const symbol = this.layout.item_icons[this.fold.log.typeOf(id)];
    if (!symbol || radius < LEAST_RADIUS_FOR_AN_ICON || state === "lost") {
      before?.remove();
      return undefined;
    }
    const size = radius * ICON_SCALE;
    const [x, y, width] = [position[0] - size / 2, position[1] - size / 2, size].map((value) =>
      value.toFixed(1),
    ) as [string, string, string];
    const icon = before ?? this.iconLayer.appendChild(svg("use", { href: `#${symbol}` }));
    return assign(icon, { class: `badge ${state}`, x, y, width, height: width });
  }

  private spots(): Spot[] {
    return [...this.drawn.values(), ...this.units.spots];
  }

  private drawHalos(): void {
    const followed = this.followed ? this.spots().filter(({ id }) => id === this.followed?.id) : [];
    this.haloLayer.replaceChildren(
      ...followed.map(({ position: [cx, cy], radius }) =>
        svg("circle", { class: "halo", cx, cy, r: radius + HALO_GAP }),
      ),
    );
  }
}
