/** Changes from outside, as a log's header lists them. See docs/actions.md. */

import type { Action, Header } from "../generated/page-types.ts";

const MOST_CHARACTERS = 20_000;

/** What the actions up to some time have left in force. */
export interface InForce {
  /** The names of the stations that have crashed. */
  down: Set<string>;
  /** The `routeKey` of each route that is unbound. */
  unbound: Set<string>;
  params: Record<string, number>;
}

/** Returns a key for the route between two places. No name has a space in it. */
export function routeKey(from: string, to: string): string {
  return `${from} ${to}`;
}

/** Returns what is in force after the actions up to `t`, those at `t` included. */
export function inForceAt(header: Header, t: number): InForce {
  const inForce: InForce = { down: new Set(), unbound: new Set(), params: { ...header.params } };
  for (const { action, args, at } of header.actions ?? []) {
    if (at > t) break;
    const name = String(args[0]);
    if (action === "crash") inForce.down.add(name);
    if (action === "restore") inForce.down.delete(name);
    if (action === "unbind") inForce.unbound.add(routeKey(name, String(args[1])));
    if (action === "bind") inForce.unbound.delete(routeKey(name, String(args[1])));
    if (action === "set_param") inForce.params[name] = Number(args[1]);
  }
  return inForce;
}

/** Returns actions as text for an address, in characters that it need not escape. */
export function actionsText(actions: readonly Action[]): string {
  return actions.map(({ at, action, args }) => [at, action, ...args].join(" ")).join("*");
}

/**
 * Returns the actions that `actionsText` wrote. Throws if the text is too long or has another shape.
 * It is for the kernel to say whether the model allows them.
 */
export function parseActions(text: string): Action[] {
  if (text.length > MOST_CHARACTERS) throw new Error(`they are over ${MOST_CHARACTERS} characters long`);
  return text === "" ? [] : text.split("*").map(parseAction);
}

function parseAction(written: string): Action {
  const words = written.split(" ").map((word) => (/^[-\d]/.test(word) ? Number(word) : word));
  const [at, action, ...args] = words;
  const hasFiniteNumbers = words.every((word) => typeof word === "string" || Number.isFinite(word));
  if (typeof at !== "number" || typeof action !== "string" || !hasFiniteNumbers) {
    throw new Error(`"${written.slice(0, 40)}" is not an action`);
  }
  return { action, args, at };
}
