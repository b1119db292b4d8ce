/**
 * The state of a run after some of its events: a fold of the log, and of nothing else.
 *
 * It keeps only counters, which an event moves as cheaply backwards as forwards, so it needs no
 * checkpoints. Who is where is looked up. `web/test/plain-fold.ts` is the plain way, to check it by.
 */

import { COUNTERS, type Group } from "./columns.ts";
import { countUpTo, type Log } from "./log.ts";

export interface PlaceState {
  /** Items that a source has made, or that an exit has taken; or a level's value. */
  total: number;
  servers: number;
  waiting: number;
  /** On a server, finished or not. */
  serving: number;
  /** Those of them that have finished, and wait for room ahead. */
  held: number;
}

export class Fold {
  /** How many events have been applied. */
  count = 0;
  private readonly counters: Int32Array;

  constructor(readonly log: Log) {
    this.counters = new Int32Array(4 * log.model.places.length + 1);
  }

  /** Make the state that after the first `count` events. */
  seek(count: number): void {
    const { counters } = this;
    const { raises, lowers } = this.log.columns;
    const step = count < this.count ? -1 : 1;
    for (let index = Math.min(count, this.count), end = Math.max(count, this.count); index < end; index++) {
      const [up, down] = [raises[index] as number, lowers[index] as number];
      counters[up] = (counters[up] as number) + step;
      counters[down] = (counters[down] as number) - step;
    }
    this.count = count;
  }

  at(place: number): PlaceState {
    const counter = (name: keyof typeof COUNTERS) => this.counters[4 * place + COUNTERS[name]] ?? 0;
    const { kind, servers } = this.log.place(place);
    const set = this.groups(place, "value")[0]?.events ?? [];
    const value = this.log.columns.values[set[countUpTo(set, this.count - 1) - 1] ?? -1];
    return {
      total: kind === "level" ? (value ?? 0) : Math.abs(counter("total")),
      servers: kind === "level" ? servers : (value ?? servers),
      waiting: counter("waiting"),
      serving: counter("serving") + counter("held"),
      held: counter("held"),
    };
  }

  get inSystem(): number {
    return this.log.model.places.reduce((sum, _, place) => sum - (this.counters[4 * place] ?? 0), 0);
  }

  /** The stays that wait at a station: the interrupted, then by priority, and then first in, first out. */
  *queue(place: number): Generator<number, undefined> {
    for (const group of this.groups(place, "requeue")) {
      for (const index of [...this.stillOpen(group)].reverse()) yield this.log.stay(index);
    }
    for (const group of this.groups(place, "queue")) {
      for (const index of this.stillOpen(group)) yield this.log.stay(index);
    }
  }

  /** The stays that have one of a station's first seats. */
  seated(place: number): { stay: number; seat: number; held: boolean }[] {
    const { log } = this;
    return this.groups(place, "seat").flatMap((group) =>
      Array.from(this.stillOpen(group), (index) => ({
        stay: log.stay(index),
        seat: log.columns.values[index] ?? 0,
        held: log.kind(index).effect === "hold",
      })),
    );
  }

  private groups(place: number, what: Group["what"]): Group[] {
    return this.log.columns.groups[place]?.filter((group) => group.what === what) ?? [];
  }

  /** The events of a group that have happened, and are still their stays' latest. */
  private *stillOpen({ events, reach }: Group): Generator<number> {
    const [{ count }, { ends }] = [this, this.log.columns];
    const past = countUpTo(events, count - 1);
    for (let at = countUpTo(reach, count - 1); at < past; at++) {
      at = skipEnded(events, ends, at, past, count);
      if (at < past) yield events[at] as number;
    }
  }
}

/** A loop of its own, which an engine makes quicker than one in a generator. */
function skipEnded(
  events: Uint32Array,
  ends: Uint32Array,
  from: number,
  past: number,
  count: number,
): number {
  let at = from;
  while (at < past && (ends[events[at] as number] as number) < count) at++;
  return at;
}
