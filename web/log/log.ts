/** A log, ready to replay. */

import { type Columns, NOWHERE } from "./columns.ts";
import type { Header } from "./header.ts";
import { type EventKind, type Place, type Places, placesOf } from "./places.ts";
import { LANE } from "./visits.ts";

export interface LogEvent extends EventKind {
  id: number;
  t: number;
  /** The place that the item came from, when this event moved it along a route. */
  from: number | undefined;
  value: number | undefined;
}

/** How many of the first values of a sorted list are at most `most`. */
export function countUpTo(sorted: ArrayLike<number>, most: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] as number) <= most) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class Log {
  readonly header: Header;
  readonly model: Places;
  readonly length: number;
  /** How many items arrive. They are numbered from 1. */
  readonly items: number;

  constructor(readonly columns: Columns) {
    this.header = columns.header;
    this.model = placesOf(this.header);
    this.length = columns.times.length;
    this.items = columns.sources.length - 1;
  }

  time(index: number): number {
    return this.columns.times[index] ?? Infinity;
  }

  id(index: number): number {
    return this.columns.ids[index] ?? 0;
  }

  /** What tells an event's stay from the same item's others. With one at a time, it is the item's id. */
  stay(index: number): number {
    return this.id(index) + (this.columns.lanes[index] ?? 0) * LANE;
  }

  /** An item's number, and its original label if it has one. */
  itemName(id: number): string {
    const label = this.model.items?.[id - 1];
    return label === undefined ? String(id) : `${id} (${label})`;
  }

  kind(index: number): EventKind {
    return this.model.kinds[this.columns.kinds[index] ?? 0] as EventKind;
  }

  event(index: number): LogEvent {
    const [id, from] = [this.id(index), this.columns.origins[index]];
    const value = id ? undefined : this.columns.values[index];
    return { ...this.kind(index), id, t: this.time(index), from: from === NOWHERE ? undefined : from, value };
  }

  place(index: number): Place {
    return this.model.places[index] as Place;
  }

  /** The index of the same stay's move after the one at `index`; Infinity if there is none. */
  nextMove(index: number): number {
    return this.columns.nextMoves[index] || Infinity;
  }

  /** How many events have happened by `t`, those at `t` included. */
  countAt(t: number): number {
    return countUpTo(this.columns.times, t);
  }

  /** The indices of one item's events. */
  journey(id: number): number[] {
    const [indices, { ids }] = [[] as number[], this.columns];
    for (let at = ids.indexOf(id); at >= 0; at = ids.indexOf(id, at + 1)) indices.push(at);
    return indices;
  }
}
