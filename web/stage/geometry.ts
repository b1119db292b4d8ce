/** Points on the stage. */

import type { Card } from "../generated/kernel-types.ts";

export type Point = [x: number, y: number];

/** Returns where a point that is measured from a card's corner lies on the stage. */
export function onStage(card: Card, [x, y]: Point): Point {
  return [card.x + x, card.y + y];
}

export function isOnCard(card: Card, [x, y]: Point): boolean {
  return x > card.x && x < card.x + card.width && y > card.y && y < card.y + card.height;
}

/**
 * Returns where an item stands that has no spot of its own: at the tail of the queue, or in the card's
 * middle.
 */
export function backOf(card: Card): Point {
  return onStage(card, card.queue.at(-3) ?? card.seats.at(-1) ?? [card.width / 2, card.height / 2]);
}

/** Returns where an item sets out from when it leaves a card: the middle seat, or the card's middle. */
export function frontOf(card: Card): Point {
  return onStage(card, card.seats[Math.floor(card.seats.length / 2)] ?? [card.width / 2, card.height / 2]);
}

/** Returns the point at a share of the way from one point to another. */
export function between([x1, y1]: Point, [x2, y2]: Point, share: number): Point {
  return [x1 + (x2 - x1) * share, y1 + (y2 - y1) * share];
}

/** Returns the point at a share of a polyline's length. */
export function along(points: Point[], share: number): Point {
  const legs = points.slice(1).map((end, index) => {
    const start = points[index] as Point;
    return { start, end, length: Math.hypot(end[0] - start[0], end[1] - start[1]) };
  });
  let remaining = share * legs.reduce((sum, leg) => sum + leg.length, 0);
  for (const { start, end, length } of legs) {
    if (remaining < length) return between(start, end, remaining / length);
    remaining -= length;
  }
  return points.at(-1) as Point;
}
