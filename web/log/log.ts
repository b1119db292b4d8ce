/** A log, ready to replay. */

import type { Catalog, EventType, Place } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";
import { countUpTo } from "./bisect.ts";
import { type Columns, NONE } from "./columns.ts";
import { visitKey } from "./visits.ts";

/** One event, with the meaning of its type. */
export interface LogEvent extends EventType {
  /** The item's id, or 0 if it has no item. */
  id: number;
  t: number;
  /** The place that the item came from, when this event moved it along a route. */
  from: number | undefined;
  value: number | undefined;
}

/** Events are known by their indices, from 0, and places by theirs in the catalog. */
export class Log {
  readonly header: Header;
  readonly catalog: Catalog;
  /** How many events there are. */
  readonly length: number;
  /** How many items arrive. They are numbered from 1. */
  readonly itemCount: number;

  constructor(readonly columns: Columns) {
    this.header = columns.header;
    this.catalog = columns.catalog;
    this.length = columns.times.length;
    this.itemCount = columns.sources.length - 1;
  }

  /** Returns an event's time, or Infinity past the last event. */
  time(index: number): number {
    return this.columns.times[index] ?? Infinity;
  }

  /** Returns the id of an event's item, or 0 if it has none. */
  item(index: number): number {
    return this.columns.ids[index] ?? 0;
  }

  /** Returns the key of an event's visit. */
  visit(index: number): number {
    return visitKey(this.item(index), this.columns.slots[index] ?? 0);
  }

  eventType(index: number): EventType {
    return this.catalog.events[this.columns.types[index] ?? 0] as EventType;
  }

  event(index: number): LogEvent {
    const id = this.item(index);
    const origin = this.columns.origins[index];
    const from = origin === NONE ? undefined : origin;
    const value = id === 0 ? this.columns.values[index] : undefined;
    return { ...this.eventType(index), id, t: this.time(index), from, value };
  }

  place(index: number): Place {
    return this.catalog.places[index] as Place;
  }

  /** Returns the index of the source that made an item. */
  sourceOf(id: number): number {
    return this.columns.sources[id] ?? 0;
  }

  /** Returns an item's number, with its original label if it has one. */
  itemName(id: number): string {
    const label = this.header.model?.items?.[id - 1];
    return label === undefined ? String(id) : `${id} (${label})`;
  }

  /** Returns the index of the move that follows the one at `index`, or Infinity if none does. */
  nextMove(index: number): number {
    return this.columns.nextMoves[index] || Infinity;
  }

  /** Returns how many events have happened by `t`, those at `t` included. */
  countAt(t: number): number {
    return countUpTo(this.columns.times, t);
  }

  /** Returns the indices of one item's events. */
  journey(id: number): number[] {
    const { ids } = this.columns;
    const indices = [];
    for (let index = ids.indexOf(id); index >= 0; index = ids.indexOf(id, index + 1)) indices.push(index);
    return indices;
  }
}
