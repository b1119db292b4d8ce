/** A lab's buttons and forms. They know the simulation only through its recorder. */

import type { InForce } from "../../log/actions.ts";
import type { ActionName, Recorded } from "../../timeline/action-recorder.ts";
import { find, write } from "../../ui/dom.ts";

export interface Simulation {
  /** The tick at which an action would take place. */
  now(): number;
  inForce(): InForce;
  servers(station: string): number;
}

/** Returns a function that brings the controls up to date with the simulation's present. */
export function wireLabControls(deck: HTMLElement, simulation: Recorded<Simulation>): () => void {
  const updates = [...deck.querySelectorAll<HTMLElement>("[data-action]")].map((control) => {
    const wire = control instanceof HTMLFormElement ? wireForm : wireSwitch;
    return wire(
      control,
      control.dataset.action as ActionName,
      (control.dataset.names ?? "").split(" "),
      simulation,
    );
  });
  return () => {
    const inForce = simulation.inForce();
    for (const update of updates) update(inForce);
  };
}

function wireSwitch(
  button: HTMLElement,
  action: ActionName,
  names: string[],
  simulation: Recorded<Simulation>,
) {
  const subject = names.slice(0, 2);
  const [undo, words] =
    action === "crash"
      ? (["restore", ["Crash", "Restore"]] as const)
      : (["bind", ["Unbind", "Bind"]] as const);
  const isOff = ({ down, unbound }: InForce) => (action === "crash" ? down : unbound).has(subject.join(" "));
  button.onclick = () =>
    isOff(simulation.inForce()) ? simulation[undo](...subject) : simulation[action](...names);
  return (inForce: InForce) => {
    write(button, words[isOff(inForce) ? 1 : 0]);
    button.classList.toggle("off", isOff(inForce));
  };
}

function wireForm(
  form: HTMLElement,
  action: ActionName,
  [name = ""]: string[],
  simulation: Recorded<Simulation>,
) {
  const box = find<HTMLInputElement>(form, "input");
  let shown = box.valueAsNumber;
  form.onsubmit = (event) => {
    event.preventDefault();
    simulation[action](name, box.valueAsNumber);
    shown = box.valueAsNumber;
  };
  // What the reader has typed stays until the simulation's own value changes.
  return ({ params, down }: InForce) => {
    if (action === "publish" || (action === "set_servers" && down.has(name))) return;
    const value = action === "set_param" ? (params[name] ?? 0) : simulation.servers(name);
    if (value !== shown) box.value = String(value);
    shown = value;
  };
}
