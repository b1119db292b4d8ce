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

/** Returns minutes, seconds and tenths. */
export function stopwatch(seconds: number): string {
  return `${twoDigits(seconds / 60)}:${twoDigits(seconds % 60)}.${Math.floor(seconds * 10) % 10}`;
}

/** Returns the largest unit of which a length of time has two or more, after the factor that converts it. */
export function readableUnit(time: number, unit: TimeUnit): [factor: number, name: string] {
  const seconds = Math.abs(time) * SECONDS[unit];
  if (seconds > 0 && seconds < 1) return [SECONDS[unit] * 1000, "ms"];
  const larger = (["day", "h", "min"] as const).find((large) => seconds >= 2 * SECONDS[large]);
  const name = larger ?? (seconds === 0 ? unit : "s");
  return [SECONDS[unit] / SECONDS[name], name === "day" ? "days" : name];
}

/** Returns a length of time as a reader would say it. */
export function duration(time: number, unit: TimeUnit): string {
  // What would round to 120 s is 2 min.
  const [factor, name] = readableUnit(time * 1.005, unit);
  return `${decimal(time * factor, time * factor < 10 ? 1 : 0).replace(/\.0$/, "")} ${name}`;
}

/** Returns text with a capital first letter, and the rest as it is. */
export function capitalised(text: string): string {
  return text.slice(0, 1).toUpperCase() + text.slice(1);
}

export function twoDigits(value: number): string {
  return String(Math.floor(value)).padStart(2, "0");
}
