/** The state of a run after some of its events: a fold of the log, and of nothing else. */

import type { Log } from "./log.ts";
import type { EventKind } from "./places.ts";

/** Waiting items: the interrupted, then by priority, and then first in, first out. */
class Queue {
  size = 0;
  private readonly ranks: { priority: number; items: Set<number> }[] = [];

  /** The head of the queue is the last of these. */
  private readonly interrupted: number[] = [];

  putBack(id: number): void {
    this.interrupted.push(id);
    this.size++;
  }

  add(id: number, priority: number): void {
    let rank = this.ranks.find((it) => it.priority === priority);
    if (!rank) {
      rank = { priority, items: new Set() };
      this.ranks.splice(this.ranks.findLastIndex((it) => it.priority < priority) + 1, 0, rank);
    }
    rank.items.add(id);
    this.size++;
  }

  delete(id: number): void {
    if (!this.ranks.some(({ items }) => items.delete(id)))
      this.interrupted.splice(this.interrupted.lastIndexOf(id), 1);
    this.size--;
  }

  *[Symbol.iterator](): Generator<number, undefined> {
    for (let at = this.interrupted.length; at-- > 0; ) yield this.interrupted[at] as number;
    for (const { items } of this.ranks) yield* items;
  }
}

export class PlaceState {
  /** Items that a source has made, or that an exit has taken; or a level's value. */
  total = 0;
  readonly queue = new Queue();
  /** Those in service that have finished, and wait for room ahead. */
  readonly held = new Set<number>();
  /** The seat of each item in service. An item keeps its seat, and takes the lowest free one. */
  readonly serving = new Map<number, number>();
  /** Seats that have been used and are free again, the highest first. */
  private readonly vacant: number[] = [];

  constructor(public servers: number) {}

  seat(id: number): void {
    this.serving.set(id, this.vacant.pop() ?? this.serving.size);
  }

  release(id: number): void {
    const seat = this.serving.get(id);
    if (seat === undefined) {
      this.queue.delete(id);
      return;
    }
    this.serving.delete(id);
    this.held.delete(id);
    this.vacant.splice(this.vacant.findLastIndex((other) => other > seat) + 1, 0, seat);
  }
}

export class Fold {
  /** How many events have been applied. */
  count = 0;
  private places: PlaceState[] = [];
  private readonly items = new Map<number, EventKind>();

  constructor(readonly log: Log) {
    this.rewind();
  }

  at(place: number): PlaceState {
    return this.places[place] as PlaceState;
  }

  get inSystem(): number {
    return this.items.size;
  }

  /** The latest event of an item that is in the system. */
  stateOf(id: number): EventKind | undefined {
    return this.items.get(id);
  }

  /** Make the state that after the first `count` events. Going back starts again from the beginning. */
  seek(count: number): void {
    if (count < this.count) this.rewind();
    while (this.count < count) this.apply(this.count++);
  }

  private rewind(): void {
    this.count = 0;
    this.places = this.log.model.places.map(({ servers }) => new PlaceState(servers));
    this.items.clear();
  }

  private apply(index: number): void {
    const id = this.log.stay(index);
    const kind = this.log.kind(index);
    const place = this.at(kind.place);
    if (kind.effect === "capacity" || kind.effect === "level") {
      place[kind.effect === "level" ? "total" : "servers"] = this.log.values.get(index) ?? 0;
      return;
    }
    const [before, source] = [this.items.get(id), this.log.sources[this.log.id(index)] ?? 0];
    if (this.log.from(index) === source) this.at(source).total++;
    if (before && kind.effect !== "hold") this.at(before.place).release(id);
    if (kind.effect === "exit" || kind.effect === "release") {
      if (kind.effect === "exit") place.total++;
      this.items.delete(id);
      return;
    }
    if (kind.effect === "queue") place.queue.add(id, this.log.place(source).priority);
    else if (kind.effect === "requeue") place.queue.putBack(id);
    else if (kind.effect === "hold") place.held.add(id);
    else place.seat(id);
    this.items.set(id, kind);
  }
}
