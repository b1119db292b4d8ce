/** What the controls of every replay share. */

import type { TimeUnit } from "../../log/header.ts";
import type { Clock } from "../../timeline/clock.ts";
import { nearest, speedsFor } from "../../timeline/speeds.ts";
import { html } from "../../ui/dom.ts";

/** How long a dot takes along a route. */
export const TRIP_SECONDS = 0.7;

/** Fill a menu of speeds. It keeps the reader's choice, and otherwise starts near `rate`. */
export function offerSpeeds(select: HTMLSelectElement, clock: Clock, unit: TimeUnit, rate: number): void {
  const speeds = speedsFor(unit, clock.end);
  const chosen = speeds.find(({ label }) => label === select.value) ?? nearest(speeds, rate);
  select.replaceChildren(...speeds.map(({ label }) => html("option", {}, label)));
  select.value = chosen.label;
  clock.setSpeed(chosen.rate);
  select.onchange = () => clock.setSpeed(speeds[select.selectedIndex]?.rate ?? chosen.rate);
}
