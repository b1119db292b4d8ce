/** The minimal kernel. The order of its steps and draws is the engine's identity: see docs/engines.md. */

import { LogWriter, type Sink } from "../log/canonical.ts";
import type { Header } from "../log/header.ts";
import { Calendar } from "./calendar.ts";
import { choose, planOf, type Route } from "./plan.ts";
import { mulberry32, sampler } from "./sampling.ts";

export function run(header: Header, sink: Sink, maxEvents: number): void {
  const plan = planOf(header);
  const log = new LogWriter(sink, maxEvents);
  const uniform = mulberry32(header.seed);
  const calendar = new Calendar<() => void>();
  const lines = plan.stations.map((station) => ({
    station,
    service: sampler(station.service, uniform),
    free: station.servers,
    // Keyed by ticket, so that taking the head costs the same however long the queue is.
    waiting: new Map<number, number>(),
    head: 0,
  }));
  type Line = (typeof lines)[number];
  let now = 0;
  let arrived = 0;

  /** Take a route, emit and join the queue. Returns the destination, unless it is an exit. */
  function send(id: number, routes: Route[], origin?: string): Line | undefined {
    const route = choose(routes, uniform);
    if (route.event) log.emit(id, now, route.event, origin);
    const line = lines[route.station];
    line?.waiting.set(line.head + line.waiting.size, id);
    return line;
  }

  function start(line: Line | undefined): void {
    while (line && line.free > 0 && line.waiting.size > 0) {
      const id = line.waiting.get(line.head) as number;
      line.waiting.delete(line.head++);
      line.free--;
      log.emit(id, now, line.station.start);
      calendar.schedule(now + line.service(), () => {
        line.free++;
        start(send(id, line.station.next));
        start(line);
      });
    }
  }

  for (const source of plan.sources) {
    const gap = sampler(source.every, uniform);
    calendar.schedule(gap(), function arrive() {
      const destination = send(++arrived, source.next, source.origin);
      calendar.schedule(now + gap(), arrive);
      start(destination);
    });
  }
  for (let step = calendar.pull(); step && step.time < plan.horizon; step = calendar.pull()) {
    now = step.time;
    step.value();
  }
  log.finish(header);
}
