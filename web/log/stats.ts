/** What the Rust kernel measures in a log. See docs/logs.md. */

import type { TimeUnit } from "./header.ts";

export interface StationStats {
  utilisation: number | null;
  mean_in_service: number;
  queue_at_end: number;
}

export interface Stats {
  events: number;
  per: TimeUnit;
  throughput: number;
  stations: Record<string, StationStats>;
}
