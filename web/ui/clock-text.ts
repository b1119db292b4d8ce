/** Simulated times as a clock or an axis shows them. `simreel/portable/clock_text.py` does the same. */

import type { TimeUnit } from "../generated/kernel-types.ts";
import type { ClockStart } from "../generated/page-types.ts";
import { SECONDS } from "../timeline/speeds.ts";
import { decimal, twoDigits } from "./format.ts";

const DAY = SECONDS.day;
/** The seconds that may lie between ticks. */
const STEPS = [
  ...[0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30],
  ...[1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720].map((minutes) => minutes * 60),
  ...[1, 2, 4, 7, 14, 28, 56, 91, 182, 364].map((days) => days * DAY),
];
const YEAR = 364 * DAY;
const MOST_TICKS = 5;
/** The seconds from 1970 to the last day of the calendar. */
const LAST_DATE = 253_402_214_400;

/** The clock of one run. */
export class ClockFace {
  private readonly length: number;
  private readonly offset: number;
  private readonly hasDate: boolean;

  constructor(
    private readonly unit: TimeUnit,
    readonly end: number,
    private readonly start: ClockStart | null,
  ) {
    this.length = end * SECONDS[unit];
    this.offset = start?.seconds ?? 0;
    this.hasDate = Boolean(start?.hasDate) && this.offset + this.length < LAST_DATE;
  }

  /** Returns a time, as precisely as a run of this length needs. */
  text(t: number): string {
    const { length, offset, start } = this;
    // The small addition keeps a whole second from being shown as the one before it.
    const seconds = offset + t * SECONDS[this.unit] + (start ? 1e-5 : 1e-7);
    if (length <= 60 && !start) return `${decimal(seconds, 3)} s`;
    const time = timeOfDay(seconds, length <= (start ? 3 * SECONDS.h : DAY));
    if (this.hasDate) return `${dateParts(seconds).join(" ")}, ${time}${start?.zone ?? ""}`;
    if (offset + length > DAY) return `${this.day(seconds)}, ${time}`;
    return seconds >= DAY ? `24${time.slice(2)}` : time;
  }

  /** Returns a few round times for an axis: each one's share of it, and its text. */
  ticks(from: number, to: number): [share: number, text: string][] {
    const [length, offset] = [(to - from) * SECONDS[this.unit], this.offset + from * SECONDS[this.unit]];
    const step =
      STEPS.find((step) => length / step <= MOST_TICKS) ?? YEAR * Math.ceil(length / MOST_TICKS / YEAR);
    const zero = Math.ceil(offset / Math.min(step, DAY) - 1e-9) * Math.min(step, DAY);
    return Array.from({ length: Math.floor((offset + length - zero) / step + 1e-6) + 1 }, (_, index) => {
      const seconds = zero + index * step;
      return [(seconds - offset) / length, this.tickText(seconds, step)];
    });
  }

  private day(seconds: number): string {
    return `Day ${decimal(Math.floor(seconds / DAY) - Math.floor(this.offset / DAY) + 1)}`;
  }

  private tickText(seconds: number, step: number): string {
    const { length, offset, hasDate } = this;
    if (step < 1 || (length <= 60 && !this.start)) return `${Number((seconds - offset).toFixed(3))} s`;
    const isOneDay = offset + length <= DAY && !hasDate;
    if (isOneDay && seconds === DAY) return "24:00";
    if (seconds % DAY !== 0 || isOneDay) return timeOfDay(seconds, step < 60);
    if (!hasDate) return this.day(seconds);
    const [, day, month, year] = dateParts(seconds);
    return step >= 91 * DAY ? `${month} ${year}` : `${day} ${month}`;
  }
}

function timeOfDay(seconds: number, withSeconds: boolean): string {
  const ofDay = seconds - DAY * Math.floor(seconds / DAY);
  const parts = [ofDay / SECONDS.h, (ofDay / 60) % 60, ofDay % 60];
  return parts
    .slice(0, withSeconds ? 3 : 2)
    .map(twoDigits)
    .join(":");
}

/** Returns the weekday, the day, the month and the year. */
function dateParts(seconds: number): string[] {
  const parts = new Date(Math.floor(seconds) * 1000).toUTCString().split(/,? 0*/);
  return parts.slice(0, 4);
}
