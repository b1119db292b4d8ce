/** A program as SimScript entities and queues. */

// The package's index also loads its animation code, which wants a document.
import { Entity } from "simscript/dist/entity.js";
import { Queue } from "simscript/dist/queue.js";
import { Uniform } from "simscript/dist/random.js";
import { Simulation, SimulationState } from "simscript/dist/simulation.js";
import type { Program, Routes } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";
import { LogWriter, type Sink } from "../log/canonical.ts";
import { exp, ln, pow } from "./maths.ts";
import { chooseRoute, gapsOf, serversOf, sourceNameInLog, workOf } from "./plain-steps.ts";
import { draw, timeOf } from "./simscript-times.ts";

// The library calls these, and they differ between platforms. This script has a worker or a process to
// itself.
Object.assign(Math, { log: ln, exp, pow });

/**
 * Returns the sources and stations. Stream k is seeded `seed + k`: the gaps, then the services, then the
 * routes.
 */
function withStreams(program: Program, seed: number) {
  let streams = 0;
  const nextSeed = () => seed + streams++;
  const withRouting = <Place extends { routes: Routes }>(place: Place) => {
    const stream = place.routes.options.length > 1 ? new Uniform(0, 1, nextSeed()) : 0;
    return { ...place, drawMove: () => chooseRoute(place.routes, () => draw(stream)) };
  };
  const sources = program.sources.map((source) => ({
    nameInLog: sourceNameInLog(program, source),
    gap: timeOf(gapsOf(source), nextSeed),
    routes: source.routes,
  }));
  const stations = program.steps.map((step) => {
    const servers = serversOf(program, step);
    return {
      startEvent: step.start_event,
      service: timeOf(workOf(step).service, nextSeed),
      routes: workOf(step).routes,
      queue: Number.isFinite(servers) ? new Queue(step.name, servers) : undefined,
    };
  });
  return { sources: sources.map(withRouting), stations: stations.map(withRouting) };
}

/** Runs a model, as `EngineScript` describes. */
export async function run(header: Header, sink: Sink, maxEvents: number, program: Program): Promise<void> {
  const { sources, stations } = withStreams(program, header.seed ?? 0);
  const log = new LogWriter(sink, maxEvents);
  // With the default interval it would wait for animation frames.
  const simulation = new Simulation({ timeEnd: program.horizon, maxTimeStep: 0, yieldInterval: Infinity });
  let arrived = 0;
  let failure: unknown;

  function emit(id: number, event: number | null, sourceName?: string): void {
    // The library runs one step past its end.
    if (event === null || failure || simulation.timeNow >= program.horizon) return;
    try {
      log.emit(id, simulation.timeNow, program.events[event] as string, sourceName);
    } catch (error) {
      // If it were thrown inside an entity's script, it would reach nobody.
      failure = error;
      simulation.stop();
    }
  }

  const entityClass = (source: (typeof sources)[number], priority: number) =>
    class extends Entity {
      // The library's calls are awaited right here: through a helper, the clock could move first.
      override async script(): Promise<void> {
        const id = ++arrived;
        this.priority = -priority;
        let move = source.drawMove();
        emit(id, move.event, source.nameInLog);
        while (move.step !== null && !failure) {
          const station = stations[move.step] as (typeof stations)[number];
          if (station.queue) await this.enterQueue(station.queue);
          emit(id, station.startEvent);
          await this.delay(draw(station.service));
          if (station.queue) this.leaveQueue(station.queue);
          move = station.drawMove();
          emit(id, move.event);
        }
      }
    };

  simulation.starting.addEventListener(() => {
    for (const [place, source] of sources.entries()) {
      // A rank would not do. At one instant the library also orders items against its generators, whose
      // priority is 0.
      const priority = program.sources[place]?.priority ?? 0;
      // Without a start time, the generator would halve the first gap.
      simulation.generateEntities(entityClass(source, priority), source.gap, undefined, draw(source.gap));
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
