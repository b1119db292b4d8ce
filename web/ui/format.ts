/** Numbers in words. `simreel/portable/wording.py` writes the stills the same way. */

import type { TimeUnit } from "../log/header.ts";
import { SECONDS } from "../timeline/speeds.ts";

export function decimal(value: number, digits = 0): string {
  return value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });
}

/** A level: whole, or else to two decimals while it is small. */
export function amount(value: number): string {
  return decimal(value, value % 1 === 0 || Math.abs(value) >= 100 ? 0 : 2);
}

/** To fixed decimals, unless that would leave fewer than three digits. */
export function rate(value: number, digits = 2): string {
  const small = value > 0 && value < 1;
  return decimal(value, small ? Math.min(20, Math.max(digits, 2 - Math.floor(Math.log10(value)))) : digits);
}

export function percent(share: number): string {
  return `${decimal(share * 100, 1)}%`;
}

export function milliseconds(ms: number): string {
  return ms < 1000 ? `${decimal(ms, ms < 10 ? 1 : 0)} ms` : `${decimal(ms / 1000, 1)} s`;
}

const two = (value: number) => String(Math.floor(value)).padStart(2, "0");

/** A simulated time, as precisely as a run of this length needs. */
export function clockText(t: number, unit: TimeUnit, horizon: number): string {
  const [seconds, length] = [t * SECONDS[unit] + 1e-7, horizon * SECONDS[unit]];
  if (length <= 60) return `${decimal(seconds, 3)} s`;
  const time = `${two((seconds / 3600) % (length > 86400 ? 24 : 25))}:${two((seconds / 60) % 60)}`;
  return length > 86400
    ? `Day ${decimal(Math.floor(seconds / 86400) + 1)}, ${time}`
    : `${time}:${two(seconds % 60)}`;
}

export function stopwatch(seconds: number): string {
  return `${two(seconds / 60)}:${two(seconds % 60)}.${Math.floor(seconds * 10) % 10}`;
}

/** A length of time, in the largest unit of which there are two. */
export function duration(time: number, unit: TimeUnit): string {
  const seconds = time * SECONDS[unit];
  const larger = (["day", "h", "min"] as const).find((it) => seconds >= 2 * SECONDS[it]) ?? "s";
  const value = seconds / SECONDS[larger];
  return `${decimal(value, value < 10 ? 1 : 0)} ${larger === "day" ? "days" : larger}`;
}

export function reason(error: unknown): string {
  return (error instanceof Error ? error.message : String(error)).replace(/\.$/, "");
}
