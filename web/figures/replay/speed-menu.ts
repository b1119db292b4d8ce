/** The menu of a replay's speeds. */

import type { TimeUnit } from "../../generated/kernel-types.ts";
import type { Clock } from "../../timeline/clock.ts";
import { nearestSpeed, speedsFor } from "../../timeline/speeds.ts";
import { html } from "../../ui/dom.ts";

/**
 * Fills a menu that sets the clock's speed. It keeps the reader's choice, and otherwise starts near `rate`.
 */
export function offerSpeeds(select: HTMLSelectElement, clock: Clock, unit: TimeUnit, rate: number): void {
  const speeds = speedsFor(unit, clock.end);
  const chosen = speeds.find(({ label }) => label === select.value) ?? nearestSpeed(speeds, rate);
  select.replaceChildren(...speeds.map(({ label }) => html("option", {}, label)));
  select.value = chosen.label;
  clock.setSpeed(chosen.rate);
  select.onchange = () => clock.setSpeed(speeds[select.selectedIndex]?.rate ?? chosen.rate);
}
