/** The one pass over a log's events that makes its columns. */

import { KernelError } from "../errors.ts";
import type { Catalog, Effect, EventType, Kind } from "../generated/kernel-types.ts";
import {
  type Columns,
  type Counter,
  counterIndex,
  type EventColumns,
  type EventList,
  eventList,
  type Line,
  MOST_SEATS,
  NEVER,
  NONE,
  type PlaceEvents,
  spareCounterIndex,
} from "./columns.ts";
import { PoolIndex } from "./pool-index.ts";
import { orderByTurns } from "./queue-order.ts";
import { isLast, movesItem, OpenVisits, visitKey } from "./visits.ts";
import type { WrittenEvent, WrittenLog } from "./written-log.ts";

const COUNTER_RAISED: Partial<Record<Effect, Counter>> = {
  exit: "total",
  queue: "waiting",
  requeue: "waiting",
  serve: "serving",
  hold: "held",
  preempt: "waiting",
  resume: "serving",
  pause: "paused",
  gather: "gathering",
};
/** The order of the lines that have one priority. */
const LINE_RANKS = { latest: 0, lowest: 1, earliest: 1 };

/**
 * Returns a log's columns. Throws a KernelError if an event has an unknown type, goes back in time or has an
 * item out of turn. That is all that replaying needs; the kernel's `measure` checks every rule.
 */
export function indexLog({ header, events }: WrittenLog, catalog: Catalog): Columns {
  const indexer = new Indexer(catalog, events, header.schema > 1);
  for (let index = 0; index < events.length; index++) indexer.add(events[index] as WrittenEvent, index);
  const itemTypes = Uint16Array.from(indexer.itemTypes);
  const departures = Uint32Array.from(indexer.departures);
  return { ...indexer.columns, header, catalog, itemTypes, departures, byPlace: indexer.eventsByPlace() };
}

/** What is gathered about one place on the way. */
class PlaceIndex {
  readonly values: number[] = [];
  readonly seated: number[] = [];
  readonly gathered: number[] = [];
  readonly pool = new PoolIndex();
  /** The events of each line of its queue, by who goes first in it and by its priority. */
  readonly lines: Record<Line["first"], Map<number, number[]>> = {
    latest: new Map(),
    lowest: new Map(),
    earliest: new Map(),
  };
  /** It has 1 for a seat that is taken. The extra seat at the end is always free, and is never drawn. */
  readonly seats = new Uint8Array(MOST_SEATS + 1);

  addToQueue(first: Line["first"], priority: number, index: number): void {
    const line = this.lines[first].get(priority);
    if (line) line.push(index);
    else this.lines[first].set(priority, [index]);
  }
}

class Indexer {
  readonly columns: EventColumns;
  readonly itemTypes = [0];
  readonly departures: number[] = [];
  /** For each type of event, whether it moves an item. */
  private readonly moves: boolean[];
  /** The place of the latest fork, whose copies' first events come straight after it. */
  private forkedAt = NONE;
  private readonly typeByName: Map<string, number>;
  private readonly placeByName: Map<string, number>;
  private readonly places: PlaceIndex[];
  /** Only a traced or imported log needs this. In any other, an item or a copy has one visit at a time. */
  private readonly openVisits: OpenVisits | undefined;
  /** For each visit key in use, the indices of its latest event and of its latest move. */
  private readonly latestByVisit = new Map<number, { event: number; move: number }>();

  constructor(
    private readonly catalog: Catalog,
    private readonly events: WrittenEvent[],
    hasCopies: boolean,
  ) {
    const { length } = events;
    this.moves = catalog.events.map(({ effect }) => movesItem(effect));
    this.columns = {
      times: new Float64Array(length),
      ids: new Uint32Array(length),
      types: new Uint16Array(length),
      slots: hasCopies ? new Uint32Array(length) : new Uint8Array(length),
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

  add(event: WrittenEvent, index: number): void {
    const { id, t, type: name } = event;
    const { times, types, ids } = this.columns;
    const typeIndex = this.typeByName.get(name);
    if (typeIndex === undefined) throw badEvent(index, "unknown_name", `its type "${name}" is unknown`, name);
    if (!(t >= (times[index - 1] ?? 0))) throw badEvent(index, "bad_value", "it goes back in time", t);
    const type = this.catalog.events[typeIndex] as EventType;
    times[index] = t;
    types[index] = typeIndex;
    const moves = this.moves[typeIndex];
    const newId = this.itemTypes.length;
    if (!Number.isInteger(id) || (moves ? id < 1 || id > newId : id < 0 || id >= newId)) {
      throw badEvent(index, "bad_value", "its item is out of turn", id);
    }
    ids[index] = id;
    if (id === newId) this.addItem(event, type, index);
    if (moves) this.moveItem(event, type, index);
    else this.changePlace(event, type, index);
  }

  eventsByPlace(): PlaceEvents[] {
    if (this.catalog.is_recorded) {
      for (const [place, { lines }] of this.places.entries()) {
        const isStart = (index: number) =>
          this.typeAt(index)?.effect === "serve" && this.typeAt(index)?.place === place;
        orderByTurns(lines, this.columns, isStart);
      }
    }
    return this.places.map(({ values, seated, gathered, lines, pool }) => {
      const range: PlaceEvents["range"] = [0, 0];
      for (const index of values) {
        range[0] = Math.min(range[0], this.columns.values[index] as number);
        range[1] = Math.max(range[1], this.columns.values[index] as number);
      }
      return {
        values: Uint32Array.from(values),
        range,
        seated: this.eventList(seated),
        gathered: this.eventList(gathered),
        lines: (Object.keys(lines) as Line["first"][])
          .flatMap((first) => [...lines[first]].map(([priority, events]) => ({ first, priority, events })))
          .sort((a, b) => a.priority - b.priority || LINE_RANKS[a.first] - LINE_RANKS[b.first])
          .map(({ first, events }) => ({ first, ...this.eventList(events) })),
        ...pool.lists(),
      };
    });
  }

  private addItem(
    { source: name, class: className }: WrittenEvent,
    { effect }: EventType,
    index: number,
  ): void {
    const { item_types, classes } = this.catalog;
    const source = this.placeByName.get(name ?? "") ?? 0;
    const itemType =
      classes.length === 0
        ? source
        : item_types.findIndex(
            (each) => each.source === source && classes[each.class_index ?? -1] === className,
          );
    this.itemTypes.push(Math.max(0, itemType));
    if (effect !== "fork") this.columns.origins[index] = source;
    this.columns.lowers[index] = counterIndex(source, "total");
  }

  /** Applies an event that moves no item. */
  private changePlace(event: WrittenEvent, { effect, place }: EventType, index: number): void {
    const { id, value, unit, units = 1 } = event;
    const { pool, values } = this.place(place);
    if (effect === "fail" || effect === "repair") {
      this.columns.values[index] = unit ?? 1;
      pool[effect](index, unit ?? 1);
    } else if (effect === "seize" || effect === "free") {
      this.columns.values[index] = units;
      pool.count(index, effect === "seize" ? units : -units);
      if (this.catalog.places[place]?.kind === "resource") {
        pool[effect](index, id, units, unit, () => this.heldFor(index, place, effect));
      } else if (effect === "seize") pool.latestSeat = (unit ?? 1) - 1;
    } else if (value !== undefined) {
      this.columns.values[index] = value;
      values.push(index);
    }
  }

  /**
   * Returns the place for whose service or repair an event takes or frees a resource, or NONE if its item
   * keeps that. The next move says so: a start if it takes, and the item's leaving if it frees.
   */
  private heldFor(index: number, resource: number, effect: "seize" | "free"): number {
    const { id, t, at } = this.events[index] as WrittenEvent;
    if (id === 0) return this.placeByName.get(at ?? "") ?? NONE;
    for (let next = index + 1; this.events[next]?.t === t; next++) {
      const event = this.events[next] as WrittenEvent;
      const type = this.catalog.events[this.typeByName.get(event.type) ?? NONE];
      if (!type || !movesItem(type.effect)) continue;
      if (event.id !== id) break;
      const latest = this.latestByVisit.get(visitKey(id, event.copy ?? 0))?.event ?? NONE;
      const place = effect === "seize" ? type.place : (this.typeAt(latest)?.place ?? NONE);
      const station = this.catalog.places[place];
      return station?.needs.includes(resource) && !station.seizes.includes(resource) ? place : NONE;
    }
    return NONE;
  }

  private moveItem(event: WrittenEvent, type: EventType, index: number): void {
    const { slots, origins, nextMoves } = this.columns;
    const { id, copy } = event;
    const { effect } = type;
    const applied = this.openVisits?.apply(id, type);
    const slot = applied?.slot ?? copy ?? 0;
    const visit = visitKey(id, slot);
    const latest = this.latestByVisit.get(visit) ?? { event: NONE, move: NONE };
    const previous = latest.event;
    slots[index] = slot;
    if (previous !== NONE) this.leave(previous, type, index);
    else if (copy) origins[index] = this.forkedAt;
    if (applied?.from !== undefined) origins[index] = applied.from;
    if (origins[index] !== NONE) {
      if (latest.move !== NONE) nextMoves[latest.move] = index;
      latest.move = index;
    }
    this.enter(event, type, index, previous);
    latest.event = index;
    if (effect === "fork") this.forkedAt = type.place;
    if (!copy && (effect === "exit" || effect === "finish")) this.departures.push(index);
    if (isLast(effect)) this.latestByVisit.delete(visit);
    else if (previous === NONE) this.latestByVisit.set(visit, latest);
  }

  /** Ends the effect of the event `previous`, which the event at `index` follows. */
  private leave(previous: number, { effect, detour }: EventType, index: number): void {
    const { ends, raises, lowers, values, origins } = this.columns;
    const before = this.typeAt(previous) as EventType;
    ends[previous] = index;
    lowers[index] = raises[previous] as number;
    const wasSeated = isSeated(before.effect);
    if (wasSeated && !keepsSeat(before.effect, effect)) {
      this.place(before.place).seats[values[previous] as number] = 0;
    }
    if (this.openVisits) return;
    // What was forked is nowhere until a join lets it go on, and so it travels only if it is turned away.
    if (before.effect === "fork" || before.effect === "gather") origins[index] = detour?.at ?? NONE;
    else if (effect === "queue" || effect === "exit" || effect === "gather") origins[index] = before.place;
    else if (effect === "serve" && wasSeated) origins[index] = before.place;
  }

  /**
   * Begins the effect of the event at `index`. An item takes the seat of its server's number, or else the
   * lowest that is free, and keeps it while it is blocked or paused.
   */
  private enter({ id, order }: WrittenEvent, type: EventType, index: number, previous: number): void {
    const { raises, values } = this.columns;
    const { effect } = type;
    const place = this.place(type.place);
    const counter = COUNTER_RAISED[effect];
    if (counter) raises[index] = counterIndex(type.place, counter);
    if (effect === "queue") {
      if (order !== undefined) values[index] = order;
      place.addToQueue(order === undefined ? "earliest" : "lowest", this.priority(id, type.place), index);
    } else if (isSeated(effect)) {
      const keptSeat = keepsSeat(this.typeAt(previous)?.effect, effect) ? values[previous] : undefined;
      const seat = Math.min(MOST_SEATS, keptSeat ?? place.pool.latestSeat ?? place.seats.indexOf(0));
      values[index] = seat;
      if (seat === MOST_SEATS) return;
      place.seats[seat] = 1;
      place.seated.push(index);
    } else if (effect === "requeue") place.addToQueue("latest", -Infinity, index);
    else if (effect === "preempt") place.addToQueue("latest", this.priority(id, type.place), index);
    else if (effect === "gather") place.gathered.push(index);
  }

  private priority(id: number, station: number): number {
    const { places, item_types } = this.catalog;
    const itemType = this.itemTypes[id] ?? 0;
    return places[station]?.priorities[itemType] ?? places[item_types[itemType]?.source ?? 0]?.priority ?? 0;
  }

  private typeAt(index: number): EventType | undefined {
    return index === NONE ? undefined : this.catalog.events[this.columns.types[index] as number];
  }

  private place(index: number): PlaceIndex {
    return this.places[index] as PlaceIndex;
  }

  private eventList(indices: number[]): EventList {
    const events = Uint32Array.from(indices);
    const ends = events.map((index) => this.columns.ends[index] ?? 0);
    return eventList(events, ends);
  }
}

function isSeated(effect: Effect): boolean {
  return effect === "serve" || effect === "hold" || effect === "pause" || effect === "resume";
}

function keepsSeat(before: Effect | undefined, effect: Effect): boolean {
  return effect === "hold" || effect === "pause" || (effect === "resume" && before === "pause");
}

function badEvent(index: number, kind: Kind, message: string, value: unknown): KernelError {
  return new KernelError({ kind, within: [`event ${index + 1}`], message, value: String(value) });
}
