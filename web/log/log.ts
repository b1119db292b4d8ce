/** A log in columns, ready to replay. */

import { Claims, LANE } from "./claims.ts";
import type { Header } from "./header.ts";
import { type EventKind, type Place, type Places, placesOf } from "./places.ts";

export interface LogEvent extends EventKind {
  id: number;
  t: number;
  /** The place that the item came from, when this event moved it along a route. */
  from: number | undefined;
  value: number | undefined;
}

interface WrittenEvent {
  id: number;
  t: number;
  type: string;
  source?: string;
  value?: number;
}

const NOWHERE = -1;

export class Log {
  readonly header: Header;
  readonly model: Places;
  readonly length: number;
  /** How many items arrive. They are numbered from 1. */
  items = 0;
  /** By item, the index of its source. */
  readonly sources: number[] = [0];
  /** By index, the value of an event that has no item. */
  readonly values = new Map<number, number>();
  private readonly times: Float64Array;
  private readonly ids: Uint32Array;
  private readonly kinds: Uint16Array;
  private readonly lanes: Uint8Array;
  private readonly origins: Int16Array;
  /** For a move, the index of the same item's next move; 0 if there is none. */
  private readonly nextMoves: Uint32Array;

  /** Checks only what replaying needs. The kernel's `measure` checks every rule. */
  constructor(bytes: Uint8Array) {
    const { header, events } = JSON.parse(new TextDecoder().decode(bytes)) as {
      header?: Header;
      events?: WrittenEvent[];
    };
    if (!header || !Array.isArray(events)) throw new Error("it has no header or no events");
    this.header = header;
    this.model = placesOf(header);
    this.length = events.length;
    this.times = new Float64Array(this.length);
    this.ids = new Uint32Array(this.length);
    this.kinds = new Uint16Array(this.length);
    this.lanes = new Uint8Array(this.length);
    this.origins = new Int16Array(this.length).fill(NOWHERE);
    this.nextMoves = new Uint32Array(this.length);
    this.index(events);
  }

  private index(events: WrittenEvent[]): void {
    const { kinds, places } = this.model;
    const byType = new Map(kinds.map((kind, index) => [kind.type, index]));
    const latest: number[] = [];
    const latestMove = new Map<number, number>();
    const claims = this.header.origin && new Claims();
    events.forEach(({ id, t, type, source, value }, index) => {
      const kind = byType.get(type);
      if (kind === undefined) throw new Error(`event ${index + 1} has the unknown type "${type}"`);
      if (!(t >= (this.times[index - 1] ?? 0))) throw new Error(`event ${index + 1} goes back in time`);
      this.times[index] = t;
      this.kinds[index] = kind;
      if (value !== undefined) {
        this.values.set(index, Number(value));
        return;
      }
      if (!Number.isInteger(id) || id < 1 || id > this.items + 1) {
        throw new Error(`event ${index + 1} has an item out of turn`);
      }
      this.ids[index] = id;
      const before = latest[id];
      const [lane, from] = claims?.take(id, this.kind(index)) ?? [0];
      this.lanes[index] = lane;
      latest[id] = index;
      if (before === undefined) {
        this.items = id;
        this.origins[index] = Math.max(0, source ? places.findIndex(({ name }) => name === source) : 0);
        this.sources[id] = this.origins[index] ?? 0;
      } else {
        const [was, { effect }] = [this.kind(before), this.kind(index)];
        const waited = was.effect === "queue" || was.effect === "requeue";
        const stays = effect === "hold" || effect === "requeue" || (waited && effect === "serve");
        if (claims ? from === undefined : stays) return;
        this.origins[index] = from ?? was.place;
        const previous = latestMove.get(this.stay(index));
        if (previous !== undefined) this.nextMoves[previous] = index;
      }
      latestMove.set(this.stay(index), index);
    });
  }

  time(index: number): number {
    return this.times[index] ?? Infinity;
  }

  id(index: number): number {
    return this.ids[index] ?? 0;
  }

  /** What tells an event's stay from the same item's others. With one at a time, it is the item's id. */
  stay(index: number): number {
    return this.id(index) + (this.lanes[index] ?? 0) * LANE;
  }

  /** An item's number, and its original label if it has one. */
  itemName(id: number): string {
    const label = this.model.items?.[id - 1];
    return label === undefined ? String(id) : `${id} (${label})`;
  }

  kind(index: number): EventKind {
    return this.model.kinds[this.kinds[index] ?? 0] as EventKind;
  }

  from(index: number): number | undefined {
    return this.origins[index] === NOWHERE ? undefined : this.origins[index];
  }

  event(index: number): LogEvent {
    return {
      ...this.kind(index),
      id: this.id(index),
      t: this.time(index),
      from: this.from(index),
      value: this.values.get(index),
    };
  }

  place(index: number): Place {
    return this.model.places[index] as Place;
  }

  /** The index of the same item's move after the one at `index`; Infinity if there is none. */
  nextMove(index: number): number {
    return this.nextMoves[index] || Infinity;
  }

  /** How many events have happened by `t`, those at `t` included. */
  countAt(t: number): number {
    let [low, high] = [0, this.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.time(middle) <= t) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** The indices of one item's events. */
  journey(id: number): number[] {
    const indices = [];
    for (let at = this.ids.indexOf(id); at >= 0; at = this.ids.indexOf(id, at + 1)) indices.push(at);
    return indices;
  }
}
