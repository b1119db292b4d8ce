/** In a traced or imported log an item may be at several stations at once. Each such stay has a lane. */

import type { Effect, EventKind } from "./places.ts";

/** An item's stay in lane `n` is known by `id + n * LANE`. */
export const LANE = 2 ** 32;

const ON_SERVER: Effect[] = ["serve", "hold"];
const CONTINUES: Partial<Record<Effect, Effect[]>> = {
  serve: ["requeue", "queue"],
  release: ["serve", "queue"],
  hold: ON_SERVER,
  requeue: ON_SERVER,
};

export class Claims {
  private readonly all = new Map<number, { lane: number; kind: EventKind }[]>();

  /** The lane that an event is about, and the place that it comes from, unless it was there already. */
  take(id: number, kind: EventKind): [lane: number, from: number | undefined] {
    const claims = this.all.get(id) ?? [];
    const gaveUp = kind.effect === "release" && kind.detour?.why === "timeout";
    const own = (gaveUp ? ["queue"] : (CONTINUES[kind.effect] ?? []))
      .map((effect) => claims.findIndex((it) => it.kind.effect === effect && it.kind.place === kind.place))
      .find((index) => index >= 0);
    const from = own === undefined ? claims.at(-1)?.kind.place : undefined;
    let lane = 0;
    if (own === undefined && kind.keeps) while (claims.some((it) => it.lane === lane)) lane++;
    else lane = claims.splice(own ?? 0, 1)[0]?.lane ?? 0;
    if (kind.effect !== "release") claims.push({ lane, kind });
    if (kind.effect === "exit") this.all.delete(id);
    else this.all.set(id, claims);
    return [lane, from];
  }
}
