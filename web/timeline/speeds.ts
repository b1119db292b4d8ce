/** Replay speeds, in concrete units. */

import type { TimeUnit } from "../generated/kernel-types.ts";

/** The seconds in each unit. */
export const SECONDS: Record<TimeUnit, number> = { s: 1, min: 60, h: 3600, day: 86400 };

export interface Speed {
  label: string;
  /** The model's time units in one second. */
  rate: number;
}

const LADDER: [count: number, unit: string, unitSeconds: number][] = [
  [1, "ms", 1e-3],
  [10, "ms", 1e-3],
  [100, "ms", 1e-3],
  [1, "s", 1],
  [10, "s", 1],
  [1, "min", 60],
  [10, "min", 60],
  [1, "h", 3600],
  [6, "h", 3600],
  [1, "day", 86400],
  [7, "days", 86400],
  [30, "days", 86400],
  [365, "days", 86400],
];

/** Returns the speeds at which a run of this length takes from a few seconds to a few hours. */
export function speedsFor(unit: TimeUnit, horizon: number): Speed[] {
  const all = LADDER.map(([count, name, seconds]) => ({
    label: name === "s" ? (count === 1 ? "Real time" : `${count}× speed`) : `${count} ${name}/s`,
    rate: (count * seconds) / SECONDS[unit],
  }));
  const fitting = all.filter(({ rate }) => horizon / rate >= 3 && horizon / rate <= 6 * 3600);
  return fitting.length > 0 ? fitting : [nearestSpeed(all, horizon / 60)];
}

/** Returns the speed whose rate differs from this one by the smallest factor. */
export function nearestSpeed(speeds: Speed[], rate: number): Speed {
  const distance = (speed: Speed) => Math.abs(Math.log(speed.rate / rate));
  return speeds.reduce((best, speed) => (distance(speed) < distance(best) ? speed : best));
}
