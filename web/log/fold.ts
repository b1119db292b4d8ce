/**
 * The state of a run after some of its events: a fold of the log, and of nothing else.
 *
 * It keeps only counters, which an event moves as cheaply backwards as forwards, so it needs no
 * checkpoints. Who is where is looked up. `web/test/plain-fold.ts` is the plain way, to check it by.
 */

import { countUpTo } from "./bisect.ts";
import {
  type Counter,
  counterIndex,
  type EventList,
  type PlaceEvents,
  spareCounterIndex,
} from "./columns.ts";
import type { Log } from "./log.ts";

export interface PlaceState {
  /** The items that a source has made or an exit has taken, or a level's value. */
  total: number;
  /** A station's servers. There is no number when they are unlimited or not known. */
  servers: number | null;
  waiting: number;
  /** The items on a server, finished or not. */
  serving: number;
  /** Those of them that have finished, and are blocked until there is room ahead. */
  held: number;
}

export interface SeatedVisit {
  visit: number;
  seat: number;
  isHeld: boolean;
}

export class Fold {
  /** How many events have been applied. */
  count = 0;
  private readonly counters: Int32Array;

  constructor(readonly log: Log) {
    this.counters = new Int32Array(spareCounterIndex(log.catalog) + 1);
  }

  /** Goes to the state after the first `count` events. */
  seek(count: number): void {
    const { counters } = this;
    const { raises, lowers } = this.log.columns;
    const step = count < this.count ? -1 : 1;
    const end = Math.max(count, this.count);
    for (let index = Math.min(count, this.count); index < end; index++) {
      const raised = raises[index] as number;
      const lowered = lowers[index] as number;
      counters[raised] = (counters[raised] as number) + step;
      counters[lowered] = (counters[lowered] as number) - step;
    }
    this.count = count;
  }

  /** Goes to the state after all events up to `t`, those at `t` included. */
  seekTime(t: number): void {
    this.seek(this.log.countAt(t));
  }

  /** Returns the counts at one place. */
  at(place: number): PlaceState {
    const { kind, servers } = this.log.place(place);
    const value = this.latestValue(place);
    const held = this.counter(place, "held");
    return {
      total: kind === "level" ? (value ?? 0) : Math.abs(this.counter(place, "total")),
      servers: kind === "station" ? (value ?? servers) : null,
      waiting: this.counter(place, "waiting"),
      serving: this.counter(place, "serving") + held,
      held,
    };
  }

  /** How many items have arrived and not left. */
  get inSystem(): number {
    return this.log.catalog.places.reduce((sum, _, place) => sum - this.counter(place, "total"), 0);
  }

  /**
   * Yields the keys of the visits that wait at a station: the interrupted, then by priority, then oldest
   * first.
   */
  *queue(place: number): Generator<number, undefined> {
    const { requeued, queued } = this.eventsAt(place);
    for (const index of [...this.inEffect(requeued)].reverse()) yield this.log.visit(index);
    for (const list of queued) {
      for (const index of this.inEffect(list)) yield this.log.visit(index);
    }
  }

  /** Returns the visits that have one of a station's first seats. */
  seated(place: number): SeatedVisit[] {
    const { log } = this;
    return [...this.inEffect(this.eventsAt(place).seated)].map((index) => ({
      visit: log.visit(index),
      seat: log.columns.values[index] ?? 0,
      isHeld: log.eventType(index).effect === "hold",
    }));
  }

  private counter(place: number, counter: Counter): number {
    return this.counters[counterIndex(place, counter)] ?? 0;
  }

  private eventsAt(place: number): PlaceEvents {
    return this.log.columns.byPlace[place] as PlaceEvents;
  }

  private latestValue(place: number): number | undefined {
    const { values } = this.eventsAt(place);
    const latest = values[countUpTo(values, this.count - 1) - 1];
    return latest === undefined ? undefined : this.log.columns.values[latest];
  }

  /** Yields the events of a list that have happened, and whose effect has not ended. */
  private *inEffect({ events, latestEnds }: EventList): Generator<number> {
    const { count } = this;
    const { ends } = this.log.columns;
    const happened = countUpTo(events, count - 1);
    for (let position = countUpTo(latestEnds, count - 1); position < happened; position++) {
      position = skipEnded(events, ends, position, happened, count);
      if (position < happened) yield events[position] as number;
    }
  }
}

/** This loop has a function of its own, because browsers run it faster there than in a generator. */
function skipEnded(events: Uint32Array, ends: Uint32Array, from: number, to: number, count: number): number {
  let position = from;
  while (position < to && (ends[events[position] as number] as number) < count) position++;
  return position;
}
