/** Numbers in words. `simreel/portable/wording.py` writes the stills the same way. */

import type { TimeUnit } from "../generated/kernel-types.ts";
import { SECONDS } from "../timeline/speeds.ts";

/** Making a format is slow, so there is one for each number of decimals. */
const formats: Intl.NumberFormat[] = [];

/** Returns a number to fixed decimals, with commas between its thousands. */
export function decimal(value: number, digits = 0): string {
  formats[digits] ??= new Intl.NumberFormat("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
  return formats[digits].format(value);
}

/** Returns a count or a level: whole, or else to two decimals while it is small. */
export function amount(value: number): string {
  return decimal(value, value % 1 === 0 || Math.abs(value) >= 100 ? 0 : 2);
}

/** Returns a rate to fixed decimals, unless that would leave fewer than three digits. */
export function rate(value: number, digits = 2): string {
  const isSmall = value > 0 && value < 1;
  return decimal(value, isSmall ? Math.min(20, Math.max(digits, 2 - Math.floor(Math.log10(value)))) : digits);
}

/** Returns a share, where 1 is the whole, as a percentage. */
export function percent(share: number): string {
  return `${decimal(share * 100, 1)}%`;
}

/** Returns a measured time, in milliseconds or in seconds. */
export function milliseconds(ms: number): string {
  return ms < 1000 ? `${decimal(ms, ms < 10 ? 1 : 0)} ms` : `${decimal(ms / 1000, 1)} s`;
}

/** Returns a simulated time, as precisely as a run of this length needs. */
export function clockText(t: number, unit: TimeUnit, horizon: number): string {
  const seconds = t * SECONDS[unit] + 1e-7;
  const runSeconds = horizon * SECONDS[unit];
  if (runSeconds <= SECONDS.min) return `${decimal(seconds, 3)} s`;
  const hours = seconds / SECONDS.h;
  const minutes = twoDigits((seconds / SECONDS.min) % 60);
  if (runSeconds <= SECONDS.day) return `${twoDigits(hours)}:${minutes}:${twoDigits(seconds % 60)}`;
  return `Day ${decimal(Math.floor(seconds / SECONDS.day) + 1)}, ${twoDigits(hours % 24)}:${minutes}`;
}

/** Returns minutes, seconds and tenths. */
export function stopwatch(seconds: number): string {
  return `${twoDigits(seconds / 60)}:${twoDigits(seconds % 60)}.${Math.floor(seconds * 10) % 10}`;
}

/** Returns a length of time, in the largest unit of which it has at least two. */
export function duration(time: number, unit: TimeUnit): string {
  const seconds = time * SECONDS[unit];
  const shownUnit = (["day", "h", "min"] as const).find((large) => seconds >= 2 * SECONDS[large]) ?? "s";
  const value = seconds / SECONDS[shownUnit];
  return `${decimal(value, value < 10 ? 1 : 0)} ${shownUnit === "day" ? "days" : shownUnit}`;
}

function twoDigits(value: number): string {
  return String(Math.floor(value)).padStart(2, "0");
}
