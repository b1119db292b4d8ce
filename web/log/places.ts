/** All that a view knows of a model: its places, and the one effect of each event type. */

import {
  type Header,
  modelOf,
  type ObservedForm,
  resolve,
  type StationForm,
  type TimeUnit,
  type Value,
} from "./header.ts";

export type Effect = "queue" | "requeue" | "serve" | "hold" | "release" | "exit" | "capacity" | "level";

export interface Place {
  name: string;
  kind: "source" | "station" | "exit" | "level";
  /** Only a traced or imported log has its own. */
  label?: string;
  /** Whether `servers` is only the most that was seen in use, or that a level was seen to hold. */
  uncounted?: boolean;
  /** At the start: Infinity at an unlimited station, and 0 where there are none. A level's is its top. */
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
  detour?: { at: number; why: "full" | "timeout" | "gave_up" | "unbound" | "interrupted" };
  /** Whether the item also stays where it was. */
  keeps?: boolean;
}

export interface Places {
  unit: TimeUnit;
  horizon: number;
  /** Sources, then stations, then exits, then levels. */
  places: Place[];
  kinds: EventKind[];
  /** The original labels of items. */
  items?: string[];
}

const DETOURS = { when_full: "full", on_timeout: "timeout", on_max_visits: "gave_up" } as const;

function observed(form: ObservedForm): Places {
  const places = (["source", "station", "exit", "level"] as const).flatMap((kind) =>
    (form[kind] ?? []).map(({ name, label = name, servers, capacity, most }): Place => {
      const known = servers === "unlimited" ? Infinity : (servers ?? capacity);
      const uncounted = known === undefined;
      return {
        name,
        kind,
        label,
        servers: Number(known ?? most ?? 0),
        uncounted,
        queueLimit: Infinity,
        priority: 0,
      };
    }),
  );
  const index = new Map(places.map(({ name }, at) => [name, at]));
  const kinds = Object.entries(form.events).map(([type, { effect, place, keeps, why, at = "" }]) => {
    const detour = why && { detour: { why, at: index.get(at) } };
    return { type, effect, place: index.get(place), keeps: keeps === true, ...detour } as EventKind;
  });
  return { unit: form.time_unit, horizon: form.horizon, places, kinds, items: form.items ?? [] };
}

export function placesOf(header: Header): Places {
  if (header.origin) return observed(header.model as unknown as ObservedForm);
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
