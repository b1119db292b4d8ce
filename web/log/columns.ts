/** A log as typed arrays, with all that a fold needs worked out once. A worker can hand them over cheaply. */

import type { Catalog } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";

/** It stands for the index of a place or an event where there is none. */
export const NONE = -1;

/** The counters that each place has. A source's total runs below zero, as items leave it. */
const COUNTERS = { total: 0, waiting: 1, serving: 2, held: 3 } as const;
const COUNTERS_PER_PLACE = 4;

export type Counter = keyof typeof COUNTERS;

/** Returns the index of one of a place's counters, among those of all places. */
export function counterIndex(place: number, counter: Counter): number {
  return COUNTERS_PER_PLACE * place + COUNTERS[counter];
}

/** Returns the index of the last counter, which belongs to no place and takes what counts for nothing. */
export function spareCounterIndex(catalog: Catalog): number {
  return COUNTERS_PER_PLACE * catalog.places.length;
}

/** The indices of some events, in order. */
export interface EventList {
  events: Uint32Array;
  /** The latest end among the events up to each. Bisecting it finds the first event that still holds. */
  latestEnds: Uint32Array;
}

/** The events of one place, by what they do there. */
export interface PlaceEvents {
  /** Those that set a station's servers, or a level. */
  values: Uint32Array;
  /** Those that put an item in a seat, or block it there. */
  seated: EventList;
  /** Those that put an interrupted item back at the head of the queue. */
  requeued: EventList;
  /** Those that put an item in the queue. There is a list for each priority, in the order of service. */
  queued: EventList[];
}

/** Each of these has an entry for every event. */
export interface EventColumns {
  times: Float64Array;
  /** The item's id, or 0 for an event that has no item. */
  ids: Uint32Array;
  /** The index of its type in the catalog. */
  types: Uint16Array;
  /** The slot of its visit. See `visitKey`. */
  slots: Uint8Array;
  /** The place that the item came from, when the event moved it along a route. Otherwise it is NONE. */
  origins: Int16Array;
  /** For a move, the index of the next move with the same visit key, or 0 if there is none. */
  nextMoves: Uint32Array;
  /** The index of the next event with the same visit key, which ends this one's effect. */
  ends: Uint32Array;
  /** The value of an event that has no item, or the seat of an item on a server. */
  values: Float64Array;
  /** The index of the counter that it raises, and of the one that it lowers. */
  raises: Uint16Array;
  lowers: Uint16Array;
}

export interface Columns extends EventColumns {
  header: Header;
  catalog: Catalog;
  /** For each item, the index of its source. Items are numbered from 1. */
  sources: Uint16Array;
  byPlace: PlaceEvents[];
}
