/** The capacity figure: the traffic equations under a slider. The build solved them at every stop. */

import type { CapacityOptions } from "../generated/page-types.ts";
import { assign, part, write } from "../ui/dom.ts";

/** Starts a capacity figure. */
export function capacity(figure: HTMLElement, { stops }: CapacityOptions): void {
  const slider = part<HTMLInputElement>(figure, "slider");
  const rows = figure.querySelectorAll<HTMLElement>("tbody tr");

  function show(): void {
    const stop = stops[slider.valueAsNumber];
    if (!stop) return;
    slider.ariaValueText = stop.value;
    write(part(figure, "value"), stop.value);
    write(part(figure, "summary"), stop.summary);
    assign(part(figure, "cursor"), { x1: `${stop.x}%`, x2: `${stop.x}%` });
    assign(part(figure, "point"), { cx: `${stop.x}%`, cy: `${stop.y}%` });
    for (const [index, station] of stop.stations.entries()) {
      const row = rows[index] as HTMLElement;
      for (const name of ["visits", "capacity", "load"] as const) write(part(row, name), station[name]);
      part(row, "constraint").hidden = !station.constraint;
    }
  }

  slider.oninput = show;
  // A reload can bring the slider back where the reader left it.
  show();
}
