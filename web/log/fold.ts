/**
 * The state of a run after some of its events: a fold of the log, and of nothing else.
 *
 * It keeps only counters, which an event moves as cheaply backwards as forwards, so it needs no
 * checkpoints. Who is where is looked up. `web/test/plain-fold.ts` is the plain way, to check it by.
 */

import type { Place } from "../generated/kernel-types.ts";
import { countUpTo } from "./bisect.ts";
import {
  type Counter,
  counterIndex,
  type EventList,
  NONE,
  type PlaceEvents,
  spareCounterIndex,
} from "./columns.ts";
import type { Log } from "./log.ts";

export interface PlaceState {
  /** The items that a source has made or an exit has taken, or a level's value. */
  total: number;
  /** A station's servers or a resource's units. There is no number when they are unlimited or not known. */
  servers: number | null;
  waiting: number;
  /** The items on a server, finished or not. */
  serving: number;
  /** Those of them that have finished, and are blocked until there is room ahead. */
  held: number;
  /** Those of them whose work has stopped, because a unit has failed. */
  paused: number;
  /** The copies that wait at a join for the others. */
  gathering: number;
  /** The servers or units that are in use, and those that have failed. */
  busy: number;
  failed: number;
}

export interface SeatedVisit {
  visit: number;
  seat: number;
  state: "serve" | "hold" | "pause";
}

/** One unit of a resource that is in use. */
export interface Holding {
  seat: number;
  /** The item that holds it, or 0 for a batch or a repair. */
  item: number;
  /** The place whose service or repair it is held for. There is none if the item keeps it. */
  at: number | undefined;
  isForRepair: boolean;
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
    const { values, uses, inUse } = this.eventsAt(place);
    const value = this.latestValue(values);
    const held = this.counter(place, "held");
    const paused = this.counter(place, "paused");
    const serving = this.counter(place, "serving") + held + paused;
    return {
      total: kind === "level" ? (value ?? 0) : Math.abs(this.counter(place, "total")),
      servers: kind === "station" || kind === "resource" ? (value ?? servers) : null,
      waiting: this.counter(place, "waiting"),
      serving,
      held,
      paused,
      gathering: this.counter(place, "gathering"),
      busy: inUse[countUpTo(uses, this.count - 1) - 1] ?? serving,
      failed: this.failedSeats(place).length,
    };
  }

  /** How many items have arrived and not ended. An item counts once, however many copies it has. */
  get inSystem(): number {
    const { catalog, columns } = this.log;
    const made = (sum: number, { kind }: Place, place: number) =>
      kind === "source" ? sum - this.counter(place, "total") : sum;
    return catalog.places.reduce(made, 0) - countUpTo(columns.departures, this.count - 1);
  }

  /**
   * Yields the keys of the visits that wait at a station: the interrupted, and then by priority. Within a
   * priority the pre-empted come first, and the rest by their `order` and then the oldest.
   */
  *queue(place: number): Generator<number, undefined> {
    const { values } = this.log.columns;
    for (const line of this.eventsAt(place).lines) {
      let positions: Iterable<number> = this.inEffect(line);
      const order = (position: number) => values[line.events[position] as number] as number;
      if (line.first === "latest") positions = [...positions].reverse();
      if (line.first === "lowest") positions = [...positions].sort((a, b) => order(a) - order(b));
      for (const position of positions) yield this.log.visit(line.events[position] as number);
    }
  }

  /** Yields the keys of the copies that wait at a join, the oldest first. */
  *gathered(place: number): Generator<number, undefined> {
    const { gathered } = this.eventsAt(place);
    for (const position of this.inEffect(gathered)) yield this.log.visit(gathered.events[position] as number);
  }

  /** Returns the visits that have one of a station's first seats. The items of a batch share one. */
  seated(place: number): SeatedVisit[] {
    const { log } = this;
    const { seated } = this.eventsAt(place);
    return [...this.inEffect(seated)].map((position) => {
      const index = seated.events[position] as number;
      const { effect } = log.eventType(index);
      const state = effect === "hold" || effect === "pause" ? effect : "serve";
      return { visit: log.visit(index), seat: log.columns.values[index] ?? 0, state };
    });
  }

  /** Returns who holds the first units of a resource. */
  holdings(place: number): Holding[] {
    const { holdings } = this.eventsAt(place);
    return [...this.inEffect(holdings)].map((position) => {
      const item = this.log.item(holdings.events[position] as number);
      const at = holdings.places[position] as number;
      const heldFor = this.log.catalog.places[at];
      const isForRepair = item === 0 && !(heldFor?.batch_size && heldFor.needs.includes(place));
      return {
        seat: holdings.seats[position] as number,
        item,
        at: at === NONE ? undefined : at,
        isForRepair,
      };
    });
  }

  /** Returns the seats of the servers or units that have failed. */
  failedSeats(place: number): number[] {
    const { failures } = this.eventsAt(place);
    if (failures.events.length === 0) return [];
    return [...this.inEffect(failures)].map((position) => failures.seats[position] as number);
  }

  private counter(place: number, counter: Counter): number {
    return this.counters[counterIndex(place, counter)] ?? 0;
  }

  private eventsAt(place: number): PlaceEvents {
    return this.log.columns.byPlace[place] as PlaceEvents;
  }

  /** Returns the value of the latest of these events that has happened. */
  private latestValue(events: Uint32Array): number | undefined {
    const latest = events[countUpTo(events, this.count - 1) - 1];
    return latest === undefined ? undefined : this.log.columns.values[latest];
  }

  /** Yields the positions in a list of the events that have happened, and whose effect has not ended. */
  private *inEffect({ events, ends, latestEnds }: EventList): Generator<number> {
    const { count } = this;
    const happened = countUpTo(events, count - 1);
    for (let position = countUpTo(latestEnds, count - 1); position < happened; position++) {
      position = skipEnded(ends, position, happened, count);
      if (position < happened) yield position;
    }
  }
}

/** This loop has a function of its own, because browsers run it faster there than in a generator. */
function skipEnded(ends: Uint32Array, from: number, to: number, count: number): number {
  let position = from;
  while (position < to && (ends[position] as number) < count) position++;
  return position;
}
