/** A log as typed arrays, with all that a fold needs worked out once. A worker can hand them over cheaply. */

import type { Catalog } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";

/** It stands for the index of a place or an event where there is none. */
export const NONE = -1;
/** The end of an effect that lasts to the end of the log. */
export const NEVER = 2 ** 32 - 1;
/** Seats are told apart up to this many, which is as many as any card draws. */
export const MOST_SEATS = 128;

/** The counters that each place has. A source's total runs below zero, as items leave it. */
const COUNTERS = { total: 0, waiting: 1, serving: 2, held: 3, paused: 4, gathering: 5 } as const;
const COUNTERS_PER_PLACE = 6;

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
  /** For each, the index of the event that ends its effect. */
  ends: Uint32Array;
  /** The latest end among the events up to each. Bisecting it finds the first event that still holds. */
  latestEnds: Uint32Array;
}

/** Returns the list of some events, given the end of each one's effect. */
export function eventList(events: Uint32Array, ends: Uint32Array): EventList {
  let latestEnd = 0;
  const latestEnds = ends.map((end) => {
    latestEnd = Math.max(latestEnd, end);
    return latestEnd;
  });
  return { events, ends, latestEnds };
}

/** A part of a queue, whose items all go before those of the next. */
export interface Line extends EventList {
  /** Who goes first in it: the earliest to join, the latest, or the one with the lowest `order`. */
  first: "earliest" | "latest" | "lowest";
}

/** The times for which single units are held, or have failed. One event may begin several. */
export interface Spans extends EventList {
  seats: Uint32Array;
  /** The place whose service or repair each is held for, or NONE. */
  places: Int16Array;
}

/** The events of one place, by what they do there. */
export interface PlaceEvents {
  /** Those that set a station's servers, a resource's units or a level. */
  values: Uint32Array;
  /** The least and the greatest of their values and 0. */
  range: [lowest: number, highest: number];
  /** Those that put an item in a seat, or stop it there. */
  seated: EventList;
  /** Those that put an item in the queue, in the order of service. */
  lines: Line[];
  /** Those that bring a copy to a join. */
  gathered: EventList;
  /** Those that take or free its units, and how many are in use after each. */
  uses: Uint32Array;
  inUse: Float64Array;
  holdings: Spans;
  failures: Spans;
}

/** Each of these has an entry for every event. */
export interface EventColumns {
  times: Float64Array;
  /** The item's id, or 0 for an event that has no item. */
  ids: Uint32Array;
  /** The index of its type in the catalog. */
  types: Uint16Array;
  /** The slot of its visit, which in a model's log is its copy. See `visitKey`. */
  slots: Uint8Array | Uint32Array;
  /** The place that the item came from, when the event moved it along a route. Otherwise it is NONE. */
  origins: Int16Array;
  /** For a move, the index of the next move with the same visit key, or 0 if there is none. */
  nextMoves: Uint32Array;
  /** The index of the next event with the same visit key, which ends this one's effect. */
  ends: Uint32Array;
  /** The number that an event without a move gives, an item's seat on a server, or its `order` in a queue. */
  values: Float64Array;
  /** The index of the counter that it raises, and of the one that it lowers. */
  raises: Uint16Array;
  lowers: Uint16Array;
}

export interface Columns extends EventColumns {
  header: Header;
  catalog: Catalog;
  /** For each item, the index of its type in the catalog. Items are numbered from 1. */
  itemTypes: Uint16Array;
  /** The events that end an item. A copy's exit is not among them. */
  departures: Uint32Array;
  byPlace: PlaceEvents[];
}
