/** Any model as SimScript entities and queues. */

// The package's index also loads its animation code, which wants a document.
import { Entity } from "simscript/dist/entity.js";
import { Queue } from "simscript/dist/queue.js";
import {
  Exponential,
  Gamma,
  LogNormal,
  Normal,
  RandomInt,
  RandomVar,
  Triangular,
  Uniform,
} from "simscript/dist/random.js";
import { Simulation, SimulationState } from "simscript/dist/simulation.js";
import { LogWriter, type Sink } from "../log/canonical.ts";
import type { Header } from "../log/header.ts";
import { exp, ln, pow } from "./maths.ts";
import {
  choose,
  type Distribution,
  notNegative,
  type Plan,
  planOf,
  type Route,
  shapeAndScale,
} from "./plan.ts";

// The library calls these, and they differ between platforms. This script has a worker or a process to itself.
Object.assign(Math, { log: ln, exp, pow });

/** A fixed time is a plain number, and takes no stream. */
type Time = RandomVar | number;

function draw(time: Time): number {
  return typeof time === "number" ? time : time.sample();
}

function derived(sample: () => number): RandomVar {
  return Object.assign(new RandomVar(), { sample });
}

function timeOf({ kind, args }: Distribution, nextSeed: () => number): Time {
  const [a = 0, b = 0, c = 0] = args;
  switch (kind) {
    case "fixed":
      return a;
    case "exponential":
      return new Exponential(a, nextSeed());
    case "uniform":
      return new Uniform(a, b, nextSeed());
    case "triangular":
      return new Triangular(a, b, c, nextSeed());
    case "lognormal":
      return new LogNormal(a, b, nextSeed());
    case "gamma":
      return new Gamma(...shapeAndScale(a, b), nextSeed());
    case "normal": {
      // The library's own way with negative values is to make them zero.
      const normal = new Normal(a, b, false, nextSeed());
      return derived(notNegative(() => normal.sample()));
    }
    case "empirical": {
      // Its Empirical would interpolate.
      const index = new RandomInt(args.length - 1, nextSeed());
      return derived(() => args[index.sample()] ?? 0);
    }
    default:
      throw new Error(`unknown distribution "${kind}"`);
  }
}

/** Stream k is seeded `seed + k`: the gaps, then the service times, then the routes. */
function withStreams(plan: Plan, seed: number) {
  const nextSeed = () => seed++;
  const router = <T extends { next: Route[] }>(place: T) => {
    const stream = place.next.length > 1 ? new Uniform(0, 1, nextSeed()) : 0;
    return { ...place, route: () => choose(place.next, () => draw(stream)) };
  };
  const sources = plan.sources.map((source) => ({ ...source, gap: timeOf(source.every, nextSeed) }));
  const stations = plan.stations.map((station) => ({
    ...station,
    time: timeOf(station.service, nextSeed),
    queue: Number.isFinite(station.servers) ? new Queue(station.start, station.servers) : undefined,
  }));
  return { sources: sources.map(router), stations: stations.map(router) };
}

export async function run(header: Header, sink: Sink, maxEvents: number): Promise<void> {
  const plan = planOf(header);
  const { sources, stations } = withStreams(plan, header.seed);
  const log = new LogWriter(sink, maxEvents);
  // With the default interval it would wait for animation frames.
  const simulation = new Simulation({ timeEnd: plan.horizon, maxTimeStep: 0, yieldInterval: Infinity });
  let arrived = 0;
  let failure: unknown;

  function emit(id: number, type: string | undefined, origin?: string): void {
    // The library runs one step past its end.
    if (!type || failure || simulation.timeNow >= plan.horizon) return;
    try {
      log.emit(id, simulation.timeNow, type, origin);
    } catch (error) {
      // Thrown inside a script, it would reach nobody.
      failure = error;
      simulation.stop();
    }
  }

  const itemOf = (source: (typeof sources)[number]) =>
    class extends Entity {
      // The library's calls are awaited right here: through a helper, the clock could move first.
      override async script(): Promise<void> {
        const id = ++arrived;
        this.priority = -source.priority;
        let route = source.route();
        emit(id, route.event, source.origin);
        for (let at = stations[route.station]; at && !failure; at = stations[route.station]) {
          if (at.queue) await this.enterQueue(at.queue);
          emit(id, at.start);
          await this.delay(draw(at.time));
          if (at.queue) this.leaveQueue(at.queue);
          route = at.route();
          emit(id, route.event);
        }
      }
    };

  simulation.starting.addEventListener(() => {
    // Without a start time, the generator would halve the first gap.
    for (const source of sources) {
      simulation.generateEntities(itemOf(source), source.gap, undefined, draw(source.gap));
    }
  });
  await new Promise<void>((stopped) => {
    simulation.stateChanged.addEventListener(() => {
      if (simulation.state !== SimulationState.Running) stopped();
    });
    simulation.start();
  });
  if (failure) throw failure;
  log.finish(header);
}
