/** The progress bar and Cancel button of a figure that can load Pyodide. */

import type { Producers } from "../producers.ts";
import { part, write } from "./dom.ts";

/** Shows them while Pyodide loads. `onChange` is called whenever it starts or stops loading. */
export function showPythonLoading(figure: HTMLElement, producers: Producers, onChange?: () => void): void {
  const box = part(figure, "loading");
  part(box, "cancel").onclick = () => producers.cancelPython();
  producers.watchPython((loading) => {
    if (loading.state === "loading") {
      const { progress } = loading;
      part<HTMLProgressElement>(box, "progress").value = progress;
      write(
        part(box, "step"),
        progress < 1 ? `Downloading, ${Math.floor(progress * 100)}%` : "Starting Python",
      );
    }
    const hidden = loading.state !== "loading";
    if (box.hidden === hidden) return;
    box.hidden = hidden;
    onChange?.();
  });
}
