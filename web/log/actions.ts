/** Changes from outside, as a log's header lists them. See docs/actions.md. */

import type { Header } from "./header.ts";

const MOST_CHARACTERS = 20_000;

export interface Action {
  action: string;
  args: (string | number)[];
  at: number;
}

/** What the actions up to some time have left in force. */
export interface InForce {
  down: Set<string>;
  /** Routes, each as "from to". */
  unbound: Set<string>;
  params: Record<string, number>;
}

export function inForceAt(header: Header, t: number): InForce {
  const inForce: InForce = { down: new Set(), unbound: new Set(), params: { ...header.params } };
  for (const { action, args, at } of header.actions ?? []) {
    if (at > t) break;
    const [name, route] = [String(args[0]), args.slice(0, 2).join(" ")];
    if (action === "crash") inForce.down.add(name);
    if (action === "restore") inForce.down.delete(name);
    if (action === "unbind") inForce.unbound.add(route);
    if (action === "bind") inForce.unbound.delete(route);
    if (action === "set_param") inForce.params[name] = Number(args[1]);
  }
  return inForce;
}

/** For an address, in characters that it need not escape. */
export function actionsText(actions: readonly Action[]): string {
  return actions.map(({ at, action, args }) => [at, action, ...args].join(" ")).join("*");
}

/** Only the shape is read here. The kernel says whether the model allows them. */
export function parseActions(text: string): Action[] {
  if (text.length > MOST_CHARACTERS) throw new Error(`they are over ${MOST_CHARACTERS} characters long`);
  return (text ? text.split("*") : []).map((written) => {
    const [at, action, ...args] = written.split(" ").map((it) => (/^[-\d]/.test(it) ? Number(it) : it));
    if (typeof at !== "number" || typeof action !== "string" || ![at, ...args].every(isSound)) {
      throw new Error(`"${written.slice(0, 40)}" is not an action`);
    }
    return { action, args, at };
  });
}

function isSound(value: string | number): boolean {
  return typeof value === "string" || Number.isFinite(value);
}
