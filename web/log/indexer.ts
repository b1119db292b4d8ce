/** The one pass over a log's events that makes its columns. */

import { KernelError } from "../errors.ts";
import type { Catalog, Effect, EventType, Kind } from "../generated/kernel-types.ts";
import {
  type Columns,
  type Counter,
  counterIndex,
  type EventColumns,
  type EventList,
  NONE,
  type PlaceEvents,
  spareCounterIndex,
} from "./columns.ts";
import { OpenVisits, visitKey } from "./visits.ts";
import type { WrittenEvent, WrittenLog } from "./written-log.ts";

/** Seats are told apart up to this many, which is more than any card draws. */
const MOST_SEATS = 128;
const NEVER = 2 ** 32 - 1;

const COUNTER_RAISED: Partial<Record<Effect, Counter>> = {
  exit: "total",
  queue: "waiting",
  requeue: "waiting",
  serve: "serving",
  hold: "held",
};

/**
 * Returns a log's columns. Throws a KernelError if an event has an unknown type, goes back in time or has an
 * item out of turn. That is all that replaying needs; the kernel's `measure` checks every rule.
 */
export function indexLog({ header, events }: WrittenLog, catalog: Catalog): Columns {
  const indexer = new Indexer(catalog, events.length);
  for (let index = 0; index < events.length; index++) indexer.add(events[index] as WrittenEvent, index);
  const sources = Uint16Array.from(indexer.sources);
  return { ...indexer.columns, header, catalog, sources, byPlace: indexer.eventsByPlace() };
}

/** What is gathered about one place on the way. */
class PlaceIndex {
  readonly values: number[] = [];
  readonly seated: number[] = [];
  readonly requeued: number[] = [];
  readonly queuedByPriority = new Map<number, number[]>();
  /** It has 1 for a seat that is taken. The extra seat at the end is always free, and is never drawn. */
  readonly seats = new Uint8Array(MOST_SEATS + 1);

  addToQueue(priority: number, index: number): void {
    const queue = this.queuedByPriority.get(priority);
    if (queue) queue.push(index);
    else this.queuedByPriority.set(priority, [index]);
  }
}

class Indexer {
  readonly columns: EventColumns;
  readonly sources = [0];
  private readonly typeByName: Map<string, number>;
  private readonly placeByName: Map<string, number>;
  private readonly places: PlaceIndex[];
  /** Only a traced or imported log needs this. In any other, an item has one visit at a time. */
  private readonly openVisits: OpenVisits | undefined;
  /** For each visit key in use, the indices of its latest event and of its latest move. */
  private readonly latestByVisit = new Map<number, { event: number; move: number }>();

  constructor(
    private readonly catalog: Catalog,
    length: number,
  ) {
    this.columns = {
      times: new Float64Array(length),
      ids: new Uint32Array(length),
      types: new Uint16Array(length),
      slots: new Uint8Array(length),
      origins: new Int16Array(length).fill(NONE),
      nextMoves: new Uint32Array(length),
      ends: new Uint32Array(length).fill(NEVER),
      values: new Float64Array(length),
      raises: new Uint16Array(length).fill(spareCounterIndex(catalog)),
      lowers: new Uint16Array(length).fill(spareCounterIndex(catalog)),
    };
    this.typeByName = new Map(catalog.events.map(({ name }, index) => [name, index]));
    this.placeByName = new Map(catalog.places.map(({ name }, index) => [name, index]));
    this.places = catalog.places.map(() => new PlaceIndex());
    this.openVisits = catalog.is_recorded ? new OpenVisits() : undefined;
  }

  add({ id, t, type: name, source, value }: WrittenEvent, index: number): void {
    const { times, types, values, ids } = this.columns;
    const typeIndex = this.typeByName.get(name);
    if (typeIndex === undefined) throw badEvent(index, "unknown_name", `its type "${name}" is unknown`, name);
    if (!(t >= (times[index - 1] ?? 0))) throw badEvent(index, "bad_value", "it goes back in time", t);
    const type = this.catalog.events[typeIndex] as EventType;
    times[index] = t;
    types[index] = typeIndex;
    if (value !== undefined) {
      values[index] = value;
      this.place(type.place).values.push(index);
      return;
    }
    if (!Number.isInteger(id) || id < 1 || id > this.sources.length) {
      throw badEvent(index, "bad_value", "its item is out of turn", id);
    }
    ids[index] = id;
    if (id === this.sources.length) this.addItem(this.placeByName.get(source ?? "") ?? 0, index);
    this.moveItem(id, type, index);
  }

  eventsByPlace(): PlaceEvents[] {
    return this.places.map(({ values, seated, requeued, queuedByPriority }) => ({
      values: Uint32Array.from(values),
      seated: this.eventList(seated),
      requeued: this.eventList(requeued),
      queued: [...queuedByPriority].sort(([a], [b]) => a - b).map(([, queue]) => this.eventList(queue)),
    }));
  }

  private addItem(source: number, index: number): void {
    this.sources.push(source);
    this.columns.origins[index] = source;
    this.columns.lowers[index] = counterIndex(source, "total");
  }

  private moveItem(id: number, type: EventType, index: number): void {
    const { slots, origins, nextMoves } = this.columns;
    const applied = this.openVisits?.apply(id, type);
    const slot = applied?.slot ?? 0;
    const visit = visitKey(id, slot);
    const latest = this.latestByVisit.get(visit) ?? { event: NONE, move: NONE };
    const previous = latest.event;
    slots[index] = slot;
    if (previous !== NONE) this.leave(previous, type, index);
    if (applied?.from !== undefined) origins[index] = applied.from;
    if (origins[index] !== NONE) {
      if (latest.move !== NONE) nextMoves[latest.move] = index;
      latest.move = index;
    }
    this.enter(id, type, index, previous);
    latest.event = index;
    if (type.effect === "exit" || type.effect === "release") this.latestByVisit.delete(visit);
    else if (previous === NONE) this.latestByVisit.set(visit, latest);
  }

  /** Ends the effect of the event `previous`, which the event at `index` follows. */
  private leave(previous: number, { effect }: EventType, index: number): void {
    const { ends, raises, lowers, values, types, origins } = this.columns;
    const before = this.catalog.events[types[previous] as number] as EventType;
    ends[previous] = index;
    lowers[index] = raises[previous] as number;
    const wasSeated = before.effect === "serve" || before.effect === "hold";
    if (wasSeated && effect !== "hold") this.place(before.place).seats[values[previous] as number] = 0;
    const isSameVisit = effect === "hold" || effect === "requeue" || (effect === "serve" && !wasSeated);
    if (!this.openVisits && !isSameVisit) origins[index] = before.place;
  }

  /**
   * Begins the effect of the event at `index`. An item takes the lowest free seat, and keeps it if blocked.
   */
  private enter(id: number, type: EventType, index: number, previous: number): void {
    const { raises, values } = this.columns;
    const { effect } = type;
    const place = this.place(type.place);
    const counter = COUNTER_RAISED[effect];
    if (counter) raises[index] = counterIndex(type.place, counter);
    if (effect === "queue") {
      place.addToQueue(this.catalog.places[this.sources[id] ?? 0]?.priority ?? 0, index);
    } else if (effect === "requeue") {
      place.requeued.push(index);
    } else if (effect === "serve" || effect === "hold") {
      const keptSeat = effect === "hold" ? values[previous] : undefined;
      const seat = keptSeat ?? place.seats.indexOf(0);
      values[index] = seat;
      if (seat === MOST_SEATS) return;
      place.seats[seat] = 1;
      place.seated.push(index);
    }
  }

  private place(index: number): PlaceIndex {
    return this.places[index] as PlaceIndex;
  }

  private eventList(indices: number[]): EventList {
    const events = Uint32Array.from(indices);
    let latestEnd = 0;
    const latestEnds = events.map((index) => {
      latestEnd = Math.max(latestEnd, this.columns.ends[index] ?? 0);
      return latestEnd;
    });
    return { events, latestEnds };
  }
}

function badEvent(index: number, kind: Kind, message: string, value: unknown): KernelError {
  return new KernelError({ kind, within: [`event ${index + 1}`], message, value: String(value) });
}
