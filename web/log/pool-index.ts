/** Who holds each unit of a resource, and which units have failed, as the indexer gathers it. */

import { eventList, MOST_SEATS, NEVER, NONE, type PlaceEvents, type Spans } from "./columns.ts";

/** One unit, from the event that takes it or breaks it to the one that undoes that. */
interface Span {
  begin: number;
  end: number;
  seat: number;
  /** The place whose service or repair it is held for, or NONE if its item keeps it. */
  at: number;
}

export class PoolIndex {
  /** The seat of the numbered unit that was taken last. At a station, the next starts are on it. */
  latestSeat: number | undefined;
  private readonly uses: number[] = [];
  private readonly inUse: number[] = [];
  private readonly held: Span[] = [];
  private readonly failed: Span[] = [];
  private readonly failedBySeat = new Map<number, Span>();
  /** For each seat that is taken, its span and its item. */
  private readonly seats: ({ span: Span; id: number } | undefined)[] = [];
  /** For each item, how many of its units have no seat. Batches and repairs count as item 0. */
  private readonly unseated = new Map<number, number>();

  /** Notes that an event changes the number of units in use. */
  count(index: number, change: number): void {
    this.uses.push(index);
    this.inUse.push((this.inUse.at(-1) ?? 0) + change);
  }

  /** Gives each unit the seat of its number, or else the lowest that is free. */
  seize(index: number, id: number, units: number, unit: number | undefined, at: () => number): void {
    let left = units;
    for (let seat = (unit ?? 1) - 1; left > 0 && seat < MOST_SEATS; seat++) {
      if (this.seats[seat]) continue;
      const span = { begin: index, end: NEVER, seat, at: at() };
      this.held.push(span);
      this.seats[seat] = { span, id };
      left--;
    }
    if (left > 0) this.unseated.set(id, (this.unseated.get(id) ?? 0) + left);
  }

  /** Frees a numbered unit or, of an item's units, first those held for `at` and then those that it keeps. */
  free(index: number, id: number, units: number, unit: number | undefined, at: () => number): void {
    const unseated = this.unseated.get(id) ?? 0;
    const hidden = unit === undefined || unit > MOST_SEATS ? Math.min(units, unseated) : 0;
    if (hidden > 0) this.unseated.set(id, unseated - hidden);
    const own = this.seats.flatMap((seat, position) =>
      seat?.id === id && (unit === undefined || unit === position + 1) ? [seat.span] : [],
    );
    if (own.length > units - hidden) {
      const place = at();
      const rank = (span: Span) => (span.at === place ? 0 : span.at === NONE ? 1 : 2);
      own.sort((a, b) => rank(a) - rank(b) || a.begin - b.begin);
    }
    for (const span of own.slice(0, units - hidden)) {
      span.end = index;
      this.seats[span.seat] = undefined;
    }
  }

  fail(index: number, unit: number): void {
    const span = { begin: index, end: NEVER, seat: unit - 1, at: NONE };
    this.failed.push(span);
    this.failedBySeat.set(span.seat, span);
  }

  repair(index: number, unit: number): void {
    const span = this.failedBySeat.get(unit - 1);
    if (span) span.end = index;
  }

  lists(): Pick<PlaceEvents, "uses" | "inUse" | "holdings" | "failures"> {
    return {
      uses: Uint32Array.from(this.uses),
      inUse: Float64Array.from(this.inUse),
      holdings: spans(this.held),
      failures: spans(this.failed),
    };
  }
}

function spans(list: Span[]): Spans {
  const events = Uint32Array.from(list, ({ begin }) => begin);
  const ends = Uint32Array.from(list, ({ end }) => end);
  return {
    ...eventList(events, ends),
    seats: Uint32Array.from(list, ({ seat }) => seat),
    places: Int16Array.from(list, ({ at }) => at),
  };
}
