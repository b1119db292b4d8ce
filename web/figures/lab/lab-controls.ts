/** A lab's buttons and forms. They know the simulation only through its recorder. */

import { type InForce, routeKey } from "../../log/actions.ts";
import type { ActionName, Recorded } from "../../timeline/action-recorder.ts";
import { find, write } from "../../ui/dom.ts";

export interface Simulation {
  /** Returns the tick at which an action would take place. */
  now(): number;
  inForce(): InForce;
  servers(station: string): number;
}

/** A function that brings one control up to date. */
type Update = (inForce: InForce) => void;

/**
 * Wires each control in `panel`. Returns a function that brings them up to date with the simulation's
 * present.
 */
export function wireLabControls(panel: HTMLElement, simulation: Recorded<Simulation>): () => void {
  const updates = [...panel.querySelectorAll<HTMLElement>("[data-action]")].map((control) => {
    const action = control.dataset.action as ActionName;
    const names = (control.dataset.names ?? "").split(" ");
    if (control instanceof HTMLFormElement) return wireNumberForm(control, action, names, simulation);
    return action === "crash"
      ? wireCrashButton(control, names, simulation)
      : wireUnbindButton(control, names, simulation);
  });
  return () => {
    const inForce = simulation.inForce();
    for (const update of updates) update(inForce);
  };
}

function wireCrashButton(
  button: HTMLElement,
  [station = ""]: string[],
  simulation: Recorded<Simulation>,
): Update {
  button.onclick = () => {
    if (simulation.inForce().down.has(station)) simulation.restore(station);
    else simulation.crash(station);
  };
  return ({ down }) => {
    write(button, down.has(station) ? "Restore" : "Crash");
    button.classList.toggle("off", down.has(station));
  };
}

function wireUnbindButton(
  button: HTMLElement,
  [from = "", to = "", exit = ""]: string[],
  simulation: Recorded<Simulation>,
): Update {
  const route = routeKey(from, to);
  button.onclick = () => {
    if (simulation.inForce().unbound.has(route)) simulation.bind(from, to);
    else simulation.unbind(from, to, exit);
  };
  return ({ unbound }) => {
    write(button, unbound.has(route) ? "Bind" : "Unbind");
    button.classList.toggle("off", unbound.has(route));
  };
}

function wireNumberForm(
  form: HTMLFormElement,
  action: ActionName,
  [name = ""]: string[],
  simulation: Recorded<Simulation>,
): Update {
  const box = find<HTMLInputElement | HTMLSelectElement>(form, "input, select");
  let shown = Number(box.value);
  // A switch needs no button.
  if (box instanceof HTMLSelectElement) box.onchange = () => form.requestSubmit();
  form.onsubmit = (event) => {
    event.preventDefault();
    shown = Number(box.value);
    simulation[action](name, shown);
  };
  // What the reader has typed is kept until the simulation's own value changes.
  return ({ params, down }) => {
    if (action === "publish" || (action === "set_servers" && down.has(name))) return;
    const value = action === "set_param" ? (params[name] ?? 0) : simulation.servers(name);
    if (value !== shown) box.value = String(value);
    shown = value;
  };
}
