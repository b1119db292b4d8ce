/** Writing a replay's moment in the address, and going to the one that a link names. */

import type { Address } from "../../ui/address.ts";
import { MOMENT_KEYS, type MomentKey } from "../../ui/moment-keys.ts";
import type { Playback } from "./playback.ts";

/** A scale, a place, and the distance from that to the middle of the view. */
const ZOOM = /^(\d+(?:\.\d+)?)\*([\w-]+)\*(-?\d+)\*(-?\d+)$/;

/** Returns the keys for a replay. One that is playing has no time, since any would at once be out of date. */
export function momentKeys({
  clock,
  log,
  count,
  following,
  picking,
  tools,
  wording,
}: Playback): Record<MomentKey, string | undefined> {
  // Only between two events of one instant does the time not say enough.
  const isWithinAnInstant = !clock.playing && count !== log.countAt(clock.now());
  const { magnified, chosenFewestMoves } = tools;
  return {
    t: clock.playing ? undefined : String(clock.now()),
    event: isWithinAnInstant ? String(count) : undefined,
    follow: following.item === undefined ? undefined : wording.idOf(following.item),
    place: picking.name,
    zoom:
      magnified &&
      [magnified.scale.toFixed(3), magnified.place, ...magnified.offset.map(Math.round)].join("*"),
    routes: chosenFewestMoves === Infinity ? "main" : chosenFewestMoves?.toString(),
  };
}

export type LinkedMoment = Record<MomentKey, string | null>;

export function linkedMoment(address: Address): LinkedMoment {
  return Object.fromEntries(MOMENT_KEYS.map((key) => [key, address.get(key)])) as LinkedMoment;
}

/** Goes to the moment of a link. Returns a sentence for each part of it that cannot be honoured. */
export function goToMoment(playback: Playback, moment: LinkedMoment): string[] {
  const { t, event, follow, zoom, routes } = moment;
  const { clock, face, log, tools, wording } = playback;
  const faults = [];
  const isUpTo = (text: string, most: number) =>
    text.trim() !== "" && Number(text) >= 0 && Number(text) <= most;
  if (t !== null && isUpTo(t, clock.end)) playback.seek(Number(t));
  else if (t !== null && Number.isNaN(Number(t)))
    faults.push(`The link’s time, “${t}”, is not a number. A link counts time from the start of the run.`);
  else if (t !== null)
    faults.push(`The link’s time, “${t}”, is not in this run, which ends at ${face.text(clock.end)}.`);
  if (event !== null && isUpTo(event, log.length) && Number.isInteger(Number(event)))
    playback.goTo(Number(event));
  else if (event !== null) faults.push(`This run has no event “${event}”.`);
  const item = follow === null ? undefined : wording.findItem(follow);
  if (item !== undefined) playback.following.pick(item);
  else if (follow !== null) faults.push(`This run has no ${wording.item} “${follow}” to follow.`);
  if (moment.place !== null && !playback.picking.pick(moment.place))
    faults.push(`This picture has no place “${moment.place}”.`);
  const isFilter = routes !== null && (routes === "main" || isUpTo(routes, Number.MAX_VALUE));
  if (routes !== null && !(isFilter && tools.filter(routes === "main" ? Infinity : Number(routes))))
    faults.push(`This picture cannot filter its routes by “${routes}”.`);
  const view = ZOOM.exec(zoom ?? "");
  const [, scale, place = "", x, y] = view ?? [];
  if (
    zoom !== null &&
    !(view && tools.magnify({ scale: Number(scale), place, offset: [Number(x), Number(y)] }))
  )
    faults.push(`This picture cannot zoom to “${zoom}”, so it is shown whole.`);
  return faults;
}
