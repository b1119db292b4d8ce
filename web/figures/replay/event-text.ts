/** Events, and the states of places, in words. */

import type { DetourReason } from "../../generated/kernel-types.ts";
import type { Fold } from "../../log/fold.ts";
import type { Log } from "../../log/log.ts";
import { amount, decimal } from "../../ui/format.ts";
import type { Wording } from "./wording.ts";

const EFFECTS = {
  queue: "joins the queue at",
  requeue: "is put back at the head of the queue at",
  serve: "starts at",
  hold: "is blocked at",
  release: "is done at",
  exit: "leaves the process:",
  preempt: "is displaced, and waits again at",
  pause: "is paused by a failure at",
  resume: "resumes at",
  fork: "splits into copies at",
  gather: "comes to the join at",
  merge: "ends in the join at",
};
const DETOURS: Record<DetourReason, string> = {
  full: "is turned away from",
  timeout: "gives up waiting at",
  gave_up: "reaches the visit limit at",
  interrupted: "loses its server at",
  used_up: "becomes part of another at",
  unbound: "finds its route unbound at",
};

/** Returns what an event did. If it has an item, the words are to follow "item 7". */
export function eventText(log: Log, index: number, wording: Wording): string {
  const { labelOf } = wording;
  const { id, effect, place, detour, value, is_lost } = log.event(index);
  const label = labelOf(place);
  const unit = wording.serversAt(place, 1);
  const units = `${value} ${wording.serversAt(place, value ?? 0)}`;
  if (effect === "capacity") return `${label} now has ${units}`;
  if (effect === "seize" || effect === "free") {
    if (id === 0)
      return `${units} of ${label} ${value === 1 ? "is" : "are"} ${effect === "seize" ? "taken" : "freed"}`;
    return `${effect === "seize" ? "takes" : "frees"} ${units} of ${label}`;
  }
  if (effect === "fail") return `${unit} ${value} of ${label} fails`;
  if (effect === "repair") return `${unit} ${value} of ${label} is repaired`;
  if (effect === "finish") return `${is_lost ? "is lost" : "is done"} with the last of its copies`;
  if (effect === "end") return "the run ends, with nothing left";
  if (effect === "level")
    return `${label} ${log.catalog.is_recorded ? "now holds" : "is now"} ${amount(value ?? 0)}`;
  if (is_lost && !detour) return `is lost at ${label}`;
  const hasNoQueue = effect === "queue" && log.header.schema > 1 && log.place(place).is_unlimited;
  if (hasNoQueue && !detour) return `comes to ${label}`;
  if (!detour) return `${EFFECTS[effect]} ${label}`;
  if (effect === "release") return `${DETOURS[detour.why]} ${label}`;
  return `${DETOURS[detour.why]} ${labelOf(detour.at)} and ${EFFECTS[effect]} ${label}`;
}

/** Returns the state of a place, for a reader who has picked it. A small card has no room to say all this. */
export function placeText(fold: Fold, place: number, wording: Wording): string {
  const { total, waiting, serving, busy, servers } = fold.at(place);
  const { kind } = fold.log.place(place);
  const inUse =
    servers === null
      ? `${decimal(kind === "station" ? serving : busy)} in ${kind === "station" ? "service" : "use"}`
      : `${decimal(busy)} of ${decimal(servers)} ${wording.serversAt(place, servers)} busy`;
  const states = {
    source: `${decimal(total)} so far`,
    exit: `${decimal(total)} so far`,
    level: amount(total),
    resource: inUse,
    station: `${decimal(waiting)} waiting, ${inUse}`,
  };
  return `${wording.labelOf(place)}: ${states[kind]}`;
}
