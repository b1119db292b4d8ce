/** The minimal kernel. The order of its steps and draws is the engine's identity: see docs/engines.md. */

import type { Program, Routes } from "../generated/kernel-types.ts";
import type { Header } from "../generated/page-types.ts";
import { LogWriter, type Sink } from "../log/canonical.ts";
import { Calendar } from "./calendar.ts";
import { chooseRoute, gapsOf, serversOf, sourceNameInLog, workOf } from "./plain-steps.ts";
import { mulberry32, sampler } from "./sampling.ts";

interface Station {
  startEvent: string;
  drawService(): number;
  routes: Routes;
  freeServers: number;
  /** Its items are keyed by ticket, so that taking the head costs the same however long the queue is. */
  queue: Map<number, number>;
  headTicket: number;
}

/** Runs a model, as `EngineScript` describes. */
export function run(header: Header, sink: Sink, maxEvents: number, program: Program): void {
  const log = new LogWriter(sink, maxEvents);
  const uniform = mulberry32(header.seed ?? 0);
  const calendar = new Calendar<() => void>();
  const stations = program.steps.map(
    (step): Station => ({
      startEvent: program.events[step.start_event] as string,
      drawService: sampler(workOf(step).service, uniform),
      routes: workOf(step).routes,
      freeServers: serversOf(program, step),
      queue: new Map(),
      headTicket: 0,
    }),
  );
  let now = 0;
  let arrived = 0;

  /** Sends an item along a route and into the queue there. Returns that station, unless it is an exit. */
  function send(id: number, routes: Routes, sourceName?: string): Station | undefined {
    const move = chooseRoute(routes, uniform);
    if (move.event !== null) log.emit(id, now, program.events[move.event] as string, sourceName);
    const station = move.step === null ? undefined : stations[move.step];
    station?.queue.set(station.headTicket + station.queue.size, id);
    return station;
  }

  function startServices(station: Station | undefined): void {
    while (station && station.freeServers > 0 && station.queue.size > 0) {
      const id = station.queue.get(station.headTicket) as number;
      station.queue.delete(station.headTicket++);
      station.freeServers--;
      log.emit(id, now, station.startEvent);
      calendar.schedule(now + station.drawService(), () => {
        station.freeServers++;
        startServices(send(id, station.routes));
        startServices(station);
      });
    }
  }

  for (const source of program.sources) {
    const drawGap = sampler(gapsOf(source), uniform);
    const sourceName = sourceNameInLog(program, source);
    calendar.schedule(drawGap(), function arrive() {
      const destination = send(++arrived, source.routes, sourceName);
      calendar.schedule(now + drawGap(), arrive);
      startServices(destination);
    });
  }
  for (let next = calendar.pull(); next && next.time < program.horizon; next = calendar.pull()) {
    now = next.time;
    next.value();
  }
  log.finish(header);
}
