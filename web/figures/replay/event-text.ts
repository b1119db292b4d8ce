/** Events in words. */

import type { DetourReason } from "../../generated/kernel-types.ts";
import type { LogEvent } from "../../log/log.ts";
import { amount } from "../../ui/format.ts";

const EFFECTS = {
  queue: "joins the queue at",
  requeue: "is put back at the head of the queue at",
  serve: "starts at",
  hold: "is blocked at",
  release: "is done at",
  exit: "leaves at",
};
const DETOURS: Record<DetourReason, string> = {
  full: "balks at",
  timeout: "reneges at",
  gave_up: "reaches the visit limit at",
  interrupted: "loses its server at",
  unbound: "finds its route unbound at",
};

/** Returns what an event did. If it has an item, the words are to follow "item 7". */
export function eventText(
  { effect, place, detour, value }: LogEvent,
  labelOf: (place: number) => string,
): string {
  const label = labelOf(place);
  if (effect === "capacity") return `${label} now has ${value} ${value === 1 ? "server" : "servers"}`;
  if (effect === "level") return `${label} now holds ${amount(value ?? 0)}`;
  if (!detour) return `${EFFECTS[effect]} ${label}`;
  if (effect === "release") return `${DETOURS[detour.why]} ${label}`;
  return `${DETOURS[detour.why]} ${labelOf(detour.at)} and ${EFFECTS[effect]} ${label}`;
}
