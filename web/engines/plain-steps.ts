/**
 * The parts of a program that both JavaScript engines run: sources with gaps, and steps that queue and serve.
 * The build refuses them a model that has any other feature.
 */

import { KernelError } from "../errors.ts";
import type {
  Distribution,
  Move,
  Program,
  Route,
  Routes,
  Source,
  Step,
  Work,
} from "../generated/kernel-types.ts";

/** Returns the distribution of a source's gaps. Throws a KernelError if it has a table of rates instead. */
export function gapsOf({ name, arrivals }: Source): Distribution {
  if (arrivals.kind === "every") return arrivals.gap;
  const message = "this engine cannot follow a table of rates";
  throw new KernelError({ kind: "unsupported", within: [name], message, value: arrivals.kind });
}

/** Returns a step's service and routes, which these engines take to be the same for every source. */
export function workOf(step: Step): Work {
  return step.work[0] as Work;
}

/** Returns how many servers a step has, which is Infinity if they are unlimited. */
export function serversOf(program: Program, step: Step): number {
  return program.resources[step.resource]?.units ?? Infinity;
}

/** Returns what an item's first event says of its source, which is nothing when there is only one. */
export function sourceNameInLog(program: Program, source: Source): string | undefined {
  return program.sources.length > 1 ? source.name : undefined;
}

/** Returns the move of one of the routes. With only one route, it draws nothing. */
export function chooseRoute({ options }: Routes, uniform: () => number): Move {
  const draw = options.length > 1 ? uniform() : 0;
  return (options.find((route) => route.cumulative > draw) ?? (options.at(-1) as Route)).to;
}
