/** The canonical text of a log. Every JavaScript producer writes through this module. */

import canonicalize from "canonicalize";
import type { Header } from "./header.ts";

/** Takes the canonical text, a piece at a time. */
export type Sink = (piece: Uint8Array) => void;

const CHUNK = 1 << 18;
const STALL_EVENTS = 500_000;
const encoder = new TextEncoder();

/** Six decimals, with an exact tie going up. `toFixed` is the definition, and drops the sign of -0. */
export function timeText(t: number): string {
  return t.toFixed(6);
}

/** Any JSON value as RFC 8785 writes it. */
export function jsonText(value: unknown): string {
  return canonicalize(value) ?? "null";
}

/** Turns events into canonical text and enforces the limits. */
export class LogWriter {
  private text = '{"events":[';
  private written = 0;
  private writtenBeforeNow = 0;
  private now = 0;

  constructor(
    private readonly sink: Sink,
    private readonly maxEvents: number,
  ) {}

  /** `source` goes with an item's first event, when the model has several. */
  emit(id: number, t: number, type: string, source?: string): void {
    if (t > this.now) [this.now, this.writtenBeforeNow] = [t, this.written];
    if (++this.written > this.maxEvents)
      throw new Error(`the run passed the limit of ${this.maxEvents} events`);
    if (this.written - this.writtenBeforeNow > STALL_EVENTS) {
      throw new Error(`the clock is stuck at ${timeText(t)}: a loop takes no time`);
    }
    const origin = source === undefined ? "" : `,"source":${JSON.stringify(source)}`;
    const comma = this.written > 1 ? "," : "";
    this.text += `${comma}{"id":${id}${origin},"t":${timeText(t)},"type":${JSON.stringify(type)}}`;
    if (this.text.length >= CHUNK) this.flush();
  }

  finish(header: Header): void {
    this.text += `],"header":${jsonText(header)}}`;
    this.flush();
  }

  private flush(): void {
    this.sink(encoder.encode(this.text));
    this.text = "";
  }
}
