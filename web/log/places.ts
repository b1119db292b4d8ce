/** All that a view knows of a model: its places, and the one effect of each event type. */

import { type Header, modelOf, resolve, type TimeUnit } from "./header.ts";

export type Effect = "queue" | "serve" | "exit";

export interface Place {
  name: string;
  kind: "source" | "station" | "exit";
  /** Infinity at an unlimited station, and 0 where there are none. */
  servers: number;
}

export interface EventKind {
  type: string;
  effect: Effect;
  /** An index into `places`. */
  place: number;
}

export interface Places {
  unit: TimeUnit;
  horizon: number;
  /** Sources, then stations, then exits. */
  places: Place[];
  kinds: EventKind[];
}

export function placesOf(header: Header): Places {
  const model = modelOf(header);
  const stations = model.station ?? [];
  const places: Place[] = [
    ...model.source.map(({ name }): Place => ({ name, kind: "source", servers: 0 })),
    ...stations.map(({ name, servers }): Place => {
      return {
        name,
        kind: "station",
        servers: servers === "unlimited" ? Infinity : resolve(header, servers),
      };
    }),
    ...model.exit.map(({ name }): Place => ({ name, kind: "exit", servers: 0 })),
  ];
  const kinds = new Map<string, EventKind>();
  const define = (type: string, name: string, effect?: Effect) => {
    const place = places.findIndex((it) => it.name === name);
    if (place < 0) throw new Error(`the model has no place "${name}"`);
    kinds.set(type, { type, place, effect: effect ?? (places[place]?.kind === "exit" ? "exit" : "queue") });
  };
  for (const { next } of [...model.source, ...stations]) {
    for (const { event, to } of next) if (event) define(event, to);
  }
  for (const { name } of stations) define(`${name}_start`, name, "serve");
  return {
    unit: model.time_unit,
    horizon: resolve(header, model.horizon),
    places,
    kinds: [...kinds.values()],
  };
}
