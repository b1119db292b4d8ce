/** The one way for a view to reach a simulation, so that none can act and forget to record it. */

import type { Action } from "../generated/page-types.ts";

const ACTIONS = ["crash", "restore", "set_servers", "set_param", "publish", "bind", "unbind"] as const;

export type ActionName = (typeof ACTIONS)[number];
export type Recorded<Simulation, Result = void> = Simulation &
  Record<ActionName, (...args: Action["args"]) => Result>;

/**
 * Returns the simulation with a method for each action, which goes to `record` with the simulation's time.
 */
export function withRecordedActions<Simulation extends { now(): number }, Result>(
  simulation: Simulation,
  record: (action: Action) => Result,
): Recorded<Simulation, Result> {
  return new Proxy(simulation, {
    get(target, key) {
      const action = ACTIONS.find((name) => name === key);
      if (action) return (...args: Action["args"]) => record({ action, args, at: target.now() });
      const value = Reflect.get(target, key);
      return typeof value === "function" ? value.bind(target) : value;
    },
  }) as Recorded<Simulation, Result>;
}
