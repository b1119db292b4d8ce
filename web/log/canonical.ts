/** The canonical text of a log. Every JavaScript engine writes through this module. */

import canonicalize from "canonicalize";
import { KernelError } from "../errors.ts";
import type { Header } from "../generated/page-types.ts";

/** A function that takes the canonical text, a piece at a time. */
export type Sink = (piece: Uint8Array) => void;

const PIECE_LENGTH = 1 << 18;
const MOST_EVENTS_AT_ONE_TIME = 500_000;
const encoder = new TextEncoder();

/**
 * Returns a time to six decimals, with a tie going up. `toFixed` is the definition, and drops the sign of -0.
 */
export function timeText(t: number): string {
  return t.toFixed(6);
}

/** Returns any JSON value as RFC 8785 writes it. */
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

  /**
   * Writes one event. `source` goes with an item's first event, when the model has several.
   * Throws a KernelError when the run has too many events in all, or at one time.
   */
  emit(id: number, t: number, type: string, source?: string): void {
    if (t > this.now) {
      this.now = t;
      this.writtenBeforeNow = this.written;
    }
    this.written++;
    this.checkLimits();
    const sourceField = source === undefined ? "" : `,"source":${JSON.stringify(source)}`;
    const comma = this.written > 1 ? "," : "";
    this.text += `${comma}{"id":${id}${sourceField},"t":${timeText(t)},"type":${JSON.stringify(type)}}`;
    if (this.text.length >= PIECE_LENGTH) this.flush();
  }

  /** Writes the header, which ends the log. */
  finish(header: Header): void {
    this.text += `],"header":${jsonText(header)}}`;
    this.flush();
  }

  private checkLimits(): void {
    if (this.written > this.maxEvents) {
      const value = String(this.maxEvents);
      const message = `the run passed the limit of ${value} events`;
      throw new KernelError({ kind: "limit", within: [], message, value });
    }
    if (this.written - this.writtenBeforeNow > MOST_EVENTS_AT_ONE_TIME) {
      const value = timeText(this.now);
      const message = `the clock is stuck at ${value}: a loop takes no time`;
      throw new KernelError({ kind: "stalled", within: [], message, value });
    }
  }

  private flush(): void {
    this.sink(encoder.encode(this.text));
    this.text = "";
  }
}
