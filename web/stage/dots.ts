/** Where each item's dot belongs at one moment. A dot travels only when the log moves its item. */

import type { Card, Effect, Layout } from "../generated/kernel-types.ts";
import { NONE } from "../log/columns.ts";
import type { Fold } from "../log/fold.ts";
import type { LogEvent } from "../log/log.ts";
import { isLast } from "../log/visits.ts";
import { along, backOf, frontOf, intoBody, isOnCard, type Leg, onStage, type Point } from "./geometry.ts";
import type { RouteMap } from "./route-map.ts";

/** How long a dot takes along a route, by the wall clock. */
export const TRIP_SECONDS = 0.7;
/** A trip takes at most this share of the time to the next move, so a dot is mostly where its item is. */
const LONGEST_TRIP = 0.35;
/** More dots than this on the routes would only be a blur. */
const MOST_TRAVELLERS = 120;
const MOST_EVENTS_SEARCHED = 8 * MOST_TRAVELLERS;

export interface Dot {
  position: Point;
  radius: number;
  /** The class that says what its item is doing. */
  state: string;
  /** The card that it rests on. One that is travelling has none. */
  card?: Card;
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
    const lineUp = (visits: Generator<number, undefined>, spots: Point[], state: string) => {
      for (const spot of spots) {
        const visit = visits.next().value;
        if (visit === undefined) break;
        dots.set(visit, { position: onStage(card, spot), radius: card.item_radius, state, card });
      }
    };
    lineUp(fold.queue(place), card.queue, "queue");
    lineUp(fold.gathered(place), card.gathering, "queue");
    const seatedSoFar: number[] = [];
    for (const { visit, seat, state } of seatedInView(fold, place, card)) {
      const middle = card.seats[seat];
      const offset = card.seat_spots[seatedSoFar[seat] ?? 0];
      seatedSoFar[seat] = (seatedSoFar[seat] ?? 0) + 1;
      if (!middle || !offset) continue;
      const position = onStage(card, [middle[0] + offset[0], middle[1] + offset[1]]);
      dots.set(visit, { position, radius: card.seated_radius, state, card });
    }
  }
  return dots;
}

/** On an open floor, those whose own seats are out of view take the ones that have been left. */
function seatedInView(fold: Fold, place: number, card: Card): ReturnType<Fold["seated"]> {
  const seated = fold.seated(place);
  if (!fold.log.catalog.places[place]?.is_unlimited || card.seat_spots.length > 1) return seated;
  const taken = new Set(seated.map(({ seat }) => seat));
  const free = [...card.seats.keys()].filter((seat) => !taken.has(seat));
  return seated.map((each) =>
    each.seat < card.seats.length ? each : { ...each, seat: free.shift() ?? each.seat },
  );
}

/** Adds a dot for each visit of the item whose events are `journey`, even one that has no spot. */
export function addFollowedDots(dots: Dots, { log, count }: Fold, layout: Layout, journey: number[]): void {
  for (const index of journey) {
    if (index >= count) break;
    const { effect, place } = log.eventType(index);
    // One that has only just left stays on its exit until the next event.
    const hasJustLeft = effect === "exit" && index === count - 1;
    const isThere = (log.columns.ends[index] as number) >= count && log.movesItem(index) && !isLast(effect);
    if (!(isThere || hasJustLeft) || effect === "fork" || dots.has(log.visit(index))) continue;
    dots.set(log.visit(index), dotWithNoSpot(layout.places[place] as Card, effect));
  }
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
  /** How many of a batch that left at one time have been given their place in its formation. */
  const batch = { t: NaN, from: NONE, size: 0 };
  for (let index = count - 1; index >= oldest && travellers < MOST_TRAVELLERS; index--) {
    const age = motion.now + motion.timeAhead - log.time(index);
    if (age >= motion.tripTime) break;
    const event = log.event(index);
    if (event.effect === "merge") addMergingDot(dots, log.visit(index), event, layout);
    if (event.from === undefined) continue;
    if (batch.t !== event.t || batch.from !== event.from)
      Object.assign(batch, { t: event.t, from: event.from, size: 0 });
    const formation = (layout.places[event.from] as Card).seat_spots;
    const [across, down] = formation.at(-1 - (batch.size++ % formation.length)) as Point;
    const nextMove = log.nextMove(index);
    // A batch travels together, however soon some of it moves on.
    const longest = (log.time(nextMove) - event.t) * (formation.length > 1 ? 1 : LONGEST_TRIP);
    const progress = age / Math.min(motion.tripTime, longest);
    if (nextMove < count || !(progress < 1)) continue;
    const visit = log.visit(index);
    const arrived = dots.get(visit) ?? dotWithNoSpot(layout.places[event.place] as Card, event.effect);
    const legs = tripLegs(event, event.from, arrived.position, layout, routes);
    if (legs.length === 0) continue;
    const slowingProgress = progress * (2 - progress);
    const state = event.is_lost ? "lost" : arrived.state;
    const [x, y] = along(legs, slowingProgress);
    // A batch keeps its formation until it is nearly there.
    const spread = 1 - progress ** 4;
    dots.set(visit, {
      position: [x + across * spread, y + down * spread],
      radius: (layout.places[event.from] as Card).item_radius * (formation.length > 1 ? 0.8 : 1),
      state,
    });
    travellers++;
  }
}

/** A copy that has just merged goes to the dot of its item, if that is at the join. */
function addMergingDot(dots: Dots, visit: number, { id, place }: LogEvent, layout: Layout): void {
  const item = dots.get(id);
  if (!item || !isOnCard(layout.places[place] as Card, item.position)) return;
  dots.set(visit, { ...item, radius: item.radius * 0.7 });
}

function dotWithNoSpot(card: Card, effect: Effect): Dot {
  const state = effect === "gather" || effect === "preempt" ? "queue" : effect;
  // On an exit it keeps clear of the count.
  const position: Point =
    effect === "exit" ? [card.x + card.width - 5, card.y + card.height - 5] : backOf(card);
  return { position, radius: card.item_radius, state, card };
}

/**
 * Returns the legs of one move, by way of the place that turned the item away if one did. Within a card it
 * keeps under the label.
 */
function tripLegs(
  { place, detour }: LogEvent,
  from: number,
  end: Point,
  layout: Layout,
  routes: RouteMap,
): Leg[] {
  const origin = layout.places[from] as Card;
  const via = layout.places[detour?.at ?? from] as Card;
  const destination = layout.places[place] as Card;
  const legs = [
    ...(via === origin ? [] : routes.legsBetween(origin, via)),
    ...routes.legsBetween(via, destination),
  ];
  const [first, last] = [legs[0]?.[0], legs.at(-1)?.at(-1)];
  if (!first || !last) return [];
  const start = detour?.why === "timeout" ? backOf(origin) : frontOf(origin);
  if (origin.kind === "station") legs.unshift([start, intoBody(origin, first)]);
  if (destination.kind === "station") legs.push([intoBody(destination, last), end]);
  return legs;
}
