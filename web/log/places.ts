/** All that a view knows of a model: its places, and the one effect of each event type. */

import { type Header, modelOf, resolve, type StationForm, type TimeUnit, type Value } from "./header.ts";

export type Effect = "queue" | "requeue" | "serve" | "hold" | "exit" | "capacity";

export interface Place {
  name: string;
  kind: "source" | "station" | "exit";
  /** At the start: Infinity at an unlimited station, and 0 where there are none. */
  servers: number;
  queueLimit: number;
  /** Of a source's items. Lower is served first. */
  priority: number;
}

export interface EventKind {
  type: string;
  effect: Effect;
  /** An index into `places`. */
  place: number;
  /** When a place turned the item away: which, and why. */
  detour?: { at: number; why: "full" | "timeout" | "gave_up" | "unbound" };
}

export interface Places {
  unit: TimeUnit;
  horizon: number;
  /** Sources, then stations, then exits. */
  places: Place[];
  kinds: EventKind[];
}

const DETOURS = { when_full: "full", on_timeout: "timeout", on_max_visits: "gave_up" } as const;

export function placesOf(header: Header): Places {
  const model = modelOf(header);
  const stations = model.station ?? [];
  const number = (value: Value | undefined, otherwise: number) =>
    value === undefined ? otherwise : resolve(header, value);
  const plain = { servers: 0, queueLimit: Infinity, priority: 0 };
  const station = ({ name, servers, queue_limit }: StationForm): Place => {
    const first = typeof servers === "object" ? servers.shifts[0]?.[1] : servers;
    const count = first === "unlimited" ? Infinity : number(first, 0);
    return { ...plain, name, kind: "station", servers: count, queueLimit: number(queue_limit, Infinity) };
  };
  const places: Place[] = [
    ...model.source.map(
      ({ name, priority }): Place => ({ ...plain, name, kind: "source", priority: number(priority, 0) }),
    ),
    ...stations.map(station),
    ...model.exit.map(({ name }): Place => ({ ...plain, name, kind: "exit" })),
  ];
  const indexOf = (name: string) => {
    const index = places.findIndex((it) => it.name === name);
    if (index < 0) throw new Error(`the model has no place "${name}"`);
    return index;
  };
  const kinds = new Map<string, EventKind>();
  const define = (type: string, name: string, more: Partial<EventKind> = {}) => {
    const place = indexOf(name);
    kinds.set(type, { type, place, effect: places[place]?.kind === "exit" ? "exit" : "queue", ...more });
  };
  for (const it of stations) {
    define(`${it.name}_start`, it.name, { effect: "serve" });
    define(`${it.name}_blocked`, it.name, { effect: "hold" });
    define(`${it.name}_interrupted`, it.name, { effect: "requeue" });
    define(`${it.name}_servers`, it.name, { effect: "capacity" });
    for (const [key, why] of Object.entries(DETOURS)) {
      const to = it[key as keyof typeof DETOURS];
      if (to) define(`${it.name}_${why}`, to, { detour: { why, at: indexOf(it.name) } });
    }
  }
  for (const { action, args } of header.actions ?? []) {
    const [from = "", , exit = ""] = args.map(String);
    if (action !== "unbind") continue;
    define(`${from}_unbound_to_${exit}`, exit, { detour: { why: "unbound", at: indexOf(from) } });
  }
  const own = stations.flatMap((it) => Object.values(it.by_source ?? {}));
  for (const { next = [] } of [...model.source, ...stations, ...own]) {
    for (const { event, to } of next) if (event) define(event, to);
  }
  return {
    unit: model.time_unit,
    horizon: resolve(header, model.horizon),
    places,
    kinds: [...kinds.values()],
  };
}
