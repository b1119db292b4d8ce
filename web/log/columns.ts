/** A log's text into typed arrays, with all that a fold needs worked out once. A worker can hand them over. */

import type { Header } from "./header.ts";
import { type Effect, type EventKind, type Places, placesOf } from "./places.ts";
import { Claims, LANE } from "./visits.ts";

export const NOWHERE = -1;
/** More than any card draws. */
export const SEATS = 128;
const NEVER = 2 ** 32 - 1;

/** Each place has four counters. That of a source runs below zero, as items leave it. */
export const COUNTERS = { total: 0, waiting: 1, serving: 2, held: 3 } as const;
const COUNTER_OF: Partial<Record<Effect, number>> = { exit: 0, queue: 1, requeue: 1, serve: 2, hold: 3 };

/** Some events of one place, in order. */
export interface Group {
  what: "value" | "seat" | "requeue" | "queue";
  priority: number;
  events: Uint32Array;
  /** The latest end among the events up to each. It finds the first that still holds, by bisection. */
  reach: Uint32Array;
}

export interface Columns {
  header: Header;
  /** By item, the index of its source. Items are numbered from 1. */
  sources: Uint16Array;
  /** By place. Its queues stand in the order in which they are served. */
  groups: Group[][];
  // The rest are by event.
  times: Float64Array;
  ids: Uint32Array;
  kinds: Uint16Array;
  lanes: Uint8Array;
  /** The place that the item came from, when the event moved it along a route. */
  origins: Int16Array;
  /** For a move, the index of the same stay's next move; 0 if there is none. */
  nextMoves: Uint32Array;
  /** The index of the same stay's next event. */
  ends: Uint32Array;
  /** The value of an event that has no item, or the seat of one on a server. */
  values: Float64Array;
  /** The counters that it raises and lowers. The one after the last place's takes what counts for nothing. */
  raises: Uint16Array;
  lowers: Uint16Array;
}

interface WrittenEvent {
  id: number;
  t: number;
  type: string;
  source?: string;
  value?: number;
}

/** Checks only what replaying needs. The kernel's `measure` checks every rule. */
export function columnsOf(bytes: Uint8Array): Columns {
  const { header, events }: { header?: Header; events?: WrittenEvent[] } =
    JSON.parse(new TextDecoder().decode(bytes)) ?? {};
  if (!header || !Array.isArray(events)) throw new Error("it has no header or no events");
  const { length } = events;
  const model = placesOf(header);
  const columns = {
    times: new Float64Array(length),
    ids: new Uint32Array(length),
    kinds: new Uint16Array(length),
    lanes: new Uint8Array(length),
    origins: new Int16Array(length).fill(NOWHERE),
    nextMoves: new Uint32Array(length),
    ends: new Uint32Array(length).fill(NEVER),
    values: new Float64Array(length),
    raises: new Uint16Array(length).fill(4 * model.places.length),
    lowers: new Uint16Array(length).fill(4 * model.places.length),
  };
  const indexer = new Indexer(columns, model, header.origin && new Claims());
  for (let index = 0; index < length; index++) indexer.take(events[index] as WrittenEvent, index);
  return { ...columns, header, sources: Uint16Array.from(indexer.sources), groups: indexer.groups() };
}

class Indexer {
  readonly sources = [0];
  private readonly kinds: Map<string, number>;
  private readonly places: Map<string, number>;
  /** For each stay that has not ended, its latest event and its latest move. */
  private readonly open = new Map<number, { latest: number; move: number }>();
  private readonly taken: Uint8Array[];
  /** By place, the events of each group. A queue's key is its priority. */
  private readonly members: Map<Group["what"] | number, number[]>[];

  constructor(
    private readonly columns: Omit<Columns, "header" | "sources" | "groups">,
    private readonly model: Places,
    private readonly claims: Claims | undefined,
  ) {
    this.kinds = new Map(model.kinds.map(({ type }, index) => [type, index]));
    this.places = new Map(model.places.map(({ name }, index) => [name, index]));
    this.taken = model.places.map(() => new Uint8Array(SEATS + 1));
    this.members = model.places.map(() => new Map());
  }

  take({ id, t, type, source, value }: WrittenEvent, index: number): void {
    const { columns } = this;
    const number = this.kinds.get(type) ?? NOWHERE;
    const kind = this.model.kinds[number];
    if (!kind) throw new Error(`event ${index + 1} has the unknown type "${type}"`);
    if (!(t >= (columns.times[index - 1] ?? 0))) throw new Error(`event ${index + 1} goes back in time`);
    columns.times[index] = t;
    columns.kinds[index] = number;
    if (value !== undefined) {
      columns.values[index] = value;
      this.join(kind.place, "value", index);
      return;
    }
    if (!Number.isInteger(id) || id < 1 || id > this.sources.length) {
      throw new Error(`event ${index + 1} has an item out of turn`);
    }
    columns.ids[index] = id;
    if (id === this.sources.length) {
      const origin = this.places.get(source ?? "") ?? 0;
      this.sources.push(origin);
      columns.origins[index] = origin;
      columns.lowers[index] = 4 * origin + COUNTERS.total;
    }
    this.move(id, kind, index);
  }

  private move(id: number, kind: EventKind, index: number): void {
    const { lanes, origins, nextMoves, ends, values, raises, lowers, kinds } = this.columns;
    const { effect, place } = kind;
    const [lane, from] = this.claims?.take(id, kind) ?? [0];
    const stay = this.open.get(id + lane * LANE) ?? { latest: NOWHERE, move: NOWHERE };
    const was = this.model.kinds[kinds[stay.latest] ?? NOWHERE];
    lanes[index] = lane;
    if (was) {
      ends[stay.latest] = index;
      lowers[index] = raises[stay.latest] as number;
      const isSeated = was.effect === "serve" || was.effect === "hold";
      if (isSeated && effect !== "hold")
        this.taken[was.place]?.fill(0, values[stay.latest], 1 + (values[stay.latest] ?? 0));
      const stays = effect === "hold" || effect === "requeue" || (!isSeated && effect === "serve");
      if (!this.claims && !stays) origins[index] = was.place;
    }
    if (from !== undefined) origins[index] = from;
    if (origins[index] !== NOWHERE) {
      if (was) nextMoves[stay.move] = index;
      stay.move = index;
    }
    if (effect !== "release") raises[index] = 4 * place + (COUNTER_OF[effect] ?? 0);
    if (effect === "queue") this.join(place, this.model.places[this.sources[id] ?? 0]?.priority ?? 0, index);
    if (effect === "requeue") this.join(place, effect, index);
    if (effect === "serve" || effect === "hold")
      this.seat(place, index, effect === "hold" ? values[stay.latest] : undefined);
    stay.latest = index;
    if (effect === "exit" || effect === "release") this.open.delete(id + lane * LANE);
    else if (!was) this.open.set(id + lane * LANE, stay);
  }

  /** An item takes the lowest free seat, and keeps it. The one after the last is always free, and unseen. */
  private seat(place: number, index: number, kept: number | undefined): void {
    const taken = this.taken[place] as Uint8Array;
    const seat = kept ?? taken.indexOf(0);
    this.columns.values[index] = seat;
    if (seat === SEATS) return;
    taken[seat] = 1;
    this.join(place, "seat", index);
  }

  private join(place: number, key: Group["what"] | number, index: number): void {
    const groups = this.members[place];
    if (!groups?.get(key)?.push(index)) groups?.set(key, [index]);
  }

  groups(): Group[][] {
    const group = ([key, members]: [Group["what"] | number, number[]]): Group => {
      const events = Uint32Array.from(members);
      let furthest = 0;
      const reach = events.map((index) => {
        furthest = Math.max(furthest, this.columns.ends[index] ?? 0);
        return furthest;
      });
      const isQueue = typeof key === "number";
      return { what: isQueue ? "queue" : key, priority: isQueue ? key : -Number.MAX_VALUE, events, reach };
    };
    return this.members.map((groups) => [...groups].map(group).sort((a, b) => a.priority - b.priority));
  }
}
