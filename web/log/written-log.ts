/** A log as it is written. See docs/logs.md. */

import type { Header } from "../generated/page-types.ts";

export interface WrittenEvent {
  id: number;
  t: number;
  type: string;
  source?: string;
  value?: number;
  class?: string;
  copy?: number;
  order?: number;
  units?: number;
  unit?: number;
  at?: string;
}

export interface WrittenLog {
  header: Header;
  events: WrittenEvent[];
}

/** Returns the log in some bytes. Throws unless they are JSON with a header and a list of events. */
export function parseLog(bytes: Uint8Array): WrittenLog {
  const { header, events }: Partial<WrittenLog> = JSON.parse(new TextDecoder().decode(bytes)) ?? {};
  if (!header || !Array.isArray(events)) throw new Error("it has no header or no events");
  return { header, events };
}
