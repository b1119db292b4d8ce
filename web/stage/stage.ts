/** Draws the items of a fold on the diagram. A dot travels only when the log moves its item. */

import { inForceAt } from "../log/actions.ts";
import type { Fold } from "../log/fold.ts";
import { countUpTo } from "../log/log.ts";
import { LANE } from "../log/visits.ts";
import type { Card, Layout, Point } from "../site.ts";
import { assign, svg, write } from "../ui/dom.ts";
import { amount, decimal } from "../ui/format.ts";
import { type CardView, Diagram } from "./diagram.ts";

/** More dots than this on the routes would only be a blur. */
const MOST_TRAVELLERS = 120;
const RADIUS = 5;

interface Dot {
  at: Point;
  radius: number;
  state: string;
}

/** How moves are drawn, in simulated time. A move is an instant in the log, and a short trip here. */
export interface Motion {
  now: number;
  /** How long a trip takes, unless the item's next move comes sooner. */
  trip: number;
  /** How much further than `now` trips have come: after a pause, they finish. */
  ahead: number;
  /** The share of the way to its place that a dot covers in this frame. */
  ease: number;
}

export class Stage {
  readonly diagram: Diagram;
  followed: number | undefined;
  private journey: { id: number | undefined; events: number[] } = { id: undefined, events: [] };
  private readonly layer = svg("g");
  private readonly halo = svg("circle", { class: "halo", r: 0 });
  private readonly shown = new Map<number, { element: SVGCircleElement; at: Point }>();

  constructor(
    private readonly fold: Fold,
    layout: Layout,
    title: string,
  ) {
    this.diagram = new Diagram(layout, title);
    this.diagram.root.append(this.layer, this.halo);
  }

  draw(motion: Motion): void {
    const dots = new Map<number, Dot>();
    const { header } = this.fold.log;
    if (header.actions) this.diagram.mark(inForceAt(header, motion.now));
    this.diagram.cards.forEach((view, place) => {
      this.drawPlace(view, place, dots);
    });
    this.placeFollowed(dots);
    const travelling = this.travel(motion, dots);
    for (const [id, { element }] of this.shown) {
      if (dots.has(id)) continue;
      element.remove();
      this.shown.delete(id);
    }
    for (const [id, dot] of dots) this.drawDot(id, dot, travelling.has(id) ? 1 : motion.ease);
    const [cx, cy] = [...this.shown].find(([id]) => id % LANE === this.followed)?.[1].at ?? [];
    assign(this.halo, cx === undefined || cy === undefined ? { r: 0 } : { cx, cy, r: 10 });
  }

  /** The item nearest to a click, if one is near. */
  itemAt(event: MouseEvent): number | undefined {
    const toStage = this.diagram.root.getScreenCTM()?.inverse();
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toStage);
    let best: { id?: number; distance: number } = { distance: 24 };
    for (const [id, { at }] of this.shown) {
      const distance = Math.hypot(at[0] - x, at[1] - y);
      if (distance < best.distance) best = { id: id % LANE, distance };
    }
    return best.id;
  }

  private drawPlace(
    { card, group, count, busy, seats, gauge }: CardView,
    place: number,
    dots: Map<number, Dot>,
  ): void {
    const { total, waiting, serving, held, servers } = this.fold.at(place);
    const { queueLimit, uncounted } = this.fold.log.place(place);
    if (gauge) {
      const share = Math.min(1, Math.max(0, total / servers || 0));
      assign(gauge, { width: (share * (card.area?.[2] ?? 0)).toFixed(1) });
      write(count, `${amount(total)}${uncounted ? "" : ` of ${amount(servers)}`}`);
      return;
    }
    if (card.kind !== "station") {
      write(count, decimal(total));
      return;
    }
    const limited = Number.isFinite(servers);
    const places = Number.isFinite(queueLimit) ? `/${decimal(queueLimit)}` : "";
    write(count, limited ? `${decimal(waiting)}${places} waiting` : "");
    count.classList.toggle("long", waiting > card.queue.length || waiting >= Math.max(1, queueLimit));
    const working = `${decimal(serving)}${limited && !uncounted ? `/${decimal(servers)} busy` : " in service"}`;
    const trouble = held > 0 ? `${decimal(held)} blocked` : group.classList.contains("down") && "down";
    write(busy, trouble || working);
    busy.classList.toggle("held", !!trouble);
    for (const [index, seat] of seats.entries()) seat.classList.toggle("off", index >= servers);
    const queue = this.fold.queue(place);
    for (const spot of card.queue) {
      const id = queue.next().value;
      if (id === undefined) break;
      dots.set(id, { at: within(card, spot), radius: RADIUS, state: "queue" });
    }
    const radius = Math.min(RADIUS + 1, card.pitch * 0.3);
    for (const { stay, seat, held } of this.fold.seated(place)) {
      const spot = card.seats[seat];
      if (spot) dots.set(stay, { at: within(card, spot), radius, state: held ? "hold" : "serve" });
    }
  }

  /** The followed item is drawn even when its station has no spot for it. */
  private placeFollowed(dots: Map<number, Dot>): void {
    const { log, count } = this.fold;
    if (this.journey.id !== this.followed)
      this.journey = { id: this.followed, events: log.journey(this.followed ?? -1) };
    const latest = this.journey.events[countUpTo(this.journey.events, count - 1) - 1];
    if (latest === undefined) return;
    const { effect, place } = log.kind(latest);
    if (effect === "exit" || effect === "release" || dots.has(log.stay(latest))) return;
    dots.set(log.stay(latest), { at: backOf(this.card(place)), radius: RADIUS, state: effect });
  }

  /** Put the items that have just moved on their routes, and return them. */
  private travel({ now, trip, ahead }: Motion, dots: Map<number, Dot>): Set<number> {
    const { log, count } = this.fold;
    const travelling = new Set<number>();
    const oldest = Math.max(0, count - 8 * MOST_TRAVELLERS);
    for (let index = count - 1; index >= oldest && travelling.size < MOST_TRAVELLERS; index--) {
      const { t, from, place, effect, detour } = log.event(index);
      const id = log.stay(index);
      const age = now + ahead - t;
      if (age >= trip) break;
      const next = log.nextMove(index);
      const progress = age / Math.min(trip, log.time(next) - t);
      if (from === undefined || next < count || !(progress < 1)) continue;
      const [origin, target] = [this.card(from), this.card(place)];
      const end = dots.get(id) ?? { at: backOf(target), radius: RADIUS, state: effect };
      if (detour && effect === "exit") end.state = "lost";
      const via = detour && detour.at !== from ? this.card(detour.at) : origin;
      const detoured = via === origin ? [] : this.diagram.way(origin, via);
      const start = detour?.why === "timeout" ? backOf(origin) : frontOf(origin);
      // A trip starts and ends at the edge of a source or an exit, clear of its label.
      const points = [...detoured, ...this.diagram.way(via, target)];
      if (origin.kind === "station") points.unshift(start);
      if (target.kind === "station" || points.length === 0) points.push(end.at);
      dots.set(id, { ...end, at: along(points, progress * (2 - progress)) });
      travelling.add(id);
    }
    return travelling;
  }

  private card(place: number): Card {
    return this.diagram.layout.places[place] as Card;
  }

  private drawDot(id: number, { at, radius, state }: Dot, ease: number): void {
    const before = this.shown.get(id);
    const element = before?.element ?? this.layer.appendChild(svg("circle", { "data-item": id % LANE }));
    const [cx, cy] = before ? between(before.at, at, ease) : at;
    this.shown.set(id, { element, at: [cx, cy] });
    const { model, columns } = this.fold.log;
    const origin =
      model.places[1]?.kind === "source" ? ` from series-${(columns.sources[id % LANE] ?? 0) % 6}` : "";
    assign(element, { class: `item ${state}${origin}`, cx: cx.toFixed(1), cy: cy.toFixed(1), r: radius });
  }
}

function within(card: Card, [x, y]: Point): Point {
  return [card.x + x, card.y + y];
}

/** Where a dot goes that has no spot of its own: the tail of the queue, or the card's middle. */
function backOf(card: Card): Point {
  return within(card, card.queue.at(-3) ?? card.seats.at(-1) ?? [card.width / 2, card.height / 2]);
}

function frontOf(card: Card): Point {
  return within(card, card.seats[card.seats.length >> 1] ?? [card.width / 2, card.height / 2]);
}

function between([x1, y1]: Point, [x2, y2]: Point, share: number): Point {
  return [x1 + (x2 - x1) * share, y1 + (y2 - y1) * share];
}

/** The point at a share of a polyline's length. */
function along(points: Point[], share: number): Point {
  const legs = points.slice(1).map((end, index) => {
    const start = points[index] as Point;
    return { start, end, length: Math.hypot(end[0] - start[0], end[1] - start[1]) };
  });
  let left = share * legs.reduce((sum, leg) => sum + leg.length, 0);
  for (const { start, end, length } of legs) {
    if (left < length) return between(start, end, left / length);
    left -= length;
  }
  return points.at(-1) as Point;
}
