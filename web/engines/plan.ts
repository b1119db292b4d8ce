/** A model of plain stations, ready to run. The build refuses these engines any other. */

import {
  type DistributionForm,
  type Header,
  modelOf,
  type RouteForm,
  resolve,
  type Value,
} from "../log/header.ts";

export interface Distribution {
  kind: string;
  args: number[];
}

export interface Route {
  /** An index into the stations; -1 for an exit. */
  station: number;
  /** The `p` of this route and those before it. */
  cumulative: number;
  event: string | undefined;
}

export interface Source {
  /** What an item's first event says of it: nothing when it is the only one. */
  origin: string | undefined;
  every: Distribution;
  priority: number;
  next: Route[];
}

export interface Station {
  start: string;
  servers: number;
  service: Distribution;
  next: Route[];
}

export interface Plan {
  horizon: number;
  sources: Source[];
  stations: Station[];
}

export function planOf(header: Header): Plan {
  const model = modelOf(header);
  const stations = model.station ?? [];
  const distribution = (form: DistributionForm): Distribution => {
    const [kind = "", written = []] = Object.entries(form)[0] ?? [];
    const args = [written].flat().map((value) => resolve(header, value));
    const [mean = 0, sd = 0] = args;
    const constant = ["normal", "lognormal", "gamma"].includes(kind) && sd <= mean * 1e-9;
    return constant ? { kind: "fixed", args: [mean] } : { kind, args };
  };
  const routes = (forms: RouteForm[]): Route[] => {
    let cumulative = 0;
    return forms.map(({ to, p, event }) => {
      cumulative = p === undefined ? 1 : cumulative + resolve(header, p);
      return { station: stations.findIndex(({ name }) => name === to), cumulative, event };
    });
  };
  return {
    horizon: resolve(header, model.horizon),
    sources: model.source.map(({ name, every = {}, priority = 0, next }) => ({
      priority: resolve(header, priority),
      origin: model.source.length > 1 ? name : undefined,
      every: distribution(every),
      next: routes(next),
    })),
    stations: stations.map(({ name, servers, service, next }) => ({
      start: `${name}_start`,
      servers: servers === "unlimited" ? Infinity : resolve(header, servers as Value),
      service: distribution(service),
      next: routes(next),
    })),
  };
}

/** Takes a route. With only one, it draws nothing. */
export function choose(routes: Route[], uniform: () => number): Route {
  const u = routes.length > 1 ? uniform() : 0;
  return routes.find((route) => route.cumulative > u) ?? (routes.at(-1) as Route);
}

export function shapeAndScale(mean: number, sd: number): [number, number] {
  return [(mean / sd) * (mean / sd), sd * (sd / mean)];
}

/** Draws again until the value is not negative. */
export function notNegative(draw: () => number): () => number {
  return () => {
    let value = draw();
    while (value < 0) value = draw();
    return value;
  };
}
