/** Where each item's dot belongs at one moment. A dot travels only when the log moves its item. */

import type { Card, Layout } from "../generated/kernel-types.ts";
import { countUpTo } from "../log/bisect.ts";
import type { Fold } from "../log/fold.ts";
import type { LogEvent } from "../log/log.ts";
import { along, backOf, frontOf, onStage, type Point } from "./geometry.ts";
import type { RouteMap } from "./route-map.ts";

/** How long a dot takes along a route, by the wall clock. */
export const TRIP_SECONDS = 0.7;
/** More dots than this on the routes would only be a blur. */
const MOST_TRAVELLERS = 120;
const MOST_EVENTS_SEARCHED = 8 * MOST_TRAVELLERS;

export interface Dot {
  position: Point;
  radius: number;
  /** The class that says what its item is doing. */
  state: string;
  isTravelling?: boolean;
}

/** The dots of one frame, by the keys of their visits. */
export type Dots = Map<number, Dot>;

/** How moves are drawn. A move is an instant in the log, and a short trip here. */
export interface Motion {
  now: number;
  /** The simulated time that a trip takes, unless the item's next move comes sooner. */
  tripTime: number;
  /** How much further than `now` trips have come. It grows after a pause, so that they finish. */
  timeAhead: number;
  /** The share of the way to its spot that a dot covers in this frame. */
  easing: number;
}

/** Returns a dot for each waiting or seated visit that its card has a spot for. */
export function restingDots(fold: Fold, layout: Layout): Dots {
  const dots: Dots = new Map();
  for (const [place, card] of layout.places.entries()) {
    if (card.kind !== "station") continue;
    const queue = fold.queue(place);
    for (const spot of card.queue) {
      const visit = queue.next().value;
      if (visit === undefined) break;
      dots.set(visit, { position: onStage(card, spot), radius: card.item_radius, state: "queue" });
    }
    for (const { visit, seat, isHeld } of fold.seated(place)) {
      const spot = card.seats[seat];
      const state = isHeld ? "hold" : "serve";
      if (spot) dots.set(visit, { position: onStage(card, spot), radius: card.seated_radius, state });
    }
  }
  return dots;
}

/** Adds a dot for the item whose events are `journey`, even if its station has no spot for it. */
export function addFollowedDot(dots: Dots, { log, count }: Fold, layout: Layout, journey: number[]): void {
  const latest = journey[countUpTo(journey, count - 1) - 1];
  if (latest === undefined) return;
  const { effect, place } = log.eventType(latest);
  if (effect === "exit" || effect === "release" || dots.has(log.visit(latest))) return;
  dots.set(log.visit(latest), dotWithNoSpot(layout.places[place] as Card, effect));
}

/** Puts the items that have just moved on their routes. */
export function addTravellingDots(
  dots: Dots,
  { log, count }: Fold,
  layout: Layout,
  routes: RouteMap,
  motion: Motion,
): void {
  const oldest = Math.max(0, count - MOST_EVENTS_SEARCHED);
  let travellers = 0;
  for (let index = count - 1; index >= oldest && travellers < MOST_TRAVELLERS; index--) {
    const age = motion.now + motion.timeAhead - log.time(index);
    if (age >= motion.tripTime) break;
    const event = log.event(index);
    const nextMove = log.nextMove(index);
    const progress = age / Math.min(motion.tripTime, log.time(nextMove) - event.t);
    if (event.from === undefined || nextMove < count || !(progress < 1)) continue;
    const visit = log.visit(index);
    const arrived = dots.get(visit) ?? dotWithNoSpot(layout.places[event.place] as Card, event.effect);
    const points = tripPoints(event, event.from, arrived.position, layout, routes);
    const slowingProgress = progress * (2 - progress);
    const state = event.detour && event.effect === "exit" ? "lost" : arrived.state;
    dots.set(visit, {
      position: along(points, slowingProgress),
      radius: arrived.radius,
      state,
      isTravelling: true,
    });
    travellers++;
  }
}

function dotWithNoSpot(card: Card, state: string): Dot {
  return { position: backOf(card), radius: card.item_radius, state };
}

/** Returns the line of one move, by way of the place that turned the item away if one did. */
function tripPoints(
  { place, detour }: LogEvent,
  from: number,
  end: Point,
  layout: Layout,
  routes: RouteMap,
): Point[] {
  const origin = layout.places[from] as Card;
  const via = layout.places[detour?.at ?? from] as Card;
  const destination = layout.places[place] as Card;
  const firstLeg = via === origin ? [] : routes.pointsBetween(origin, via);
  const points = [...firstLeg, ...routes.pointsBetween(via, destination)];
  // At a source or an exit a trip starts or ends at the card's edge, clear of its label.
  if (origin.kind === "station") points.unshift(detour?.why === "timeout" ? backOf(origin) : frontOf(origin));
  if (destination.kind === "station" || points.length === 0) points.push(end);
  return points;
}
