/** The progress bar and Cancel button of a figure that can load Pyodide. */

import type { Producers } from "../site.ts";
import { part, write } from "./dom.ts";

/** `changed` is called whenever Python starts or stops loading. */
export function showLoading(figure: HTMLElement, producers: Producers, changed: () => void): void {
  const box = part(figure, "loading");
  part(box, "cancel").onclick = () => producers.cancelPython();
  producers.watchPython((loading) => {
    const hidden = loading.state !== "loading";
    if (loading.state === "loading") {
      part<HTMLProgressElement>(box, "progress").value = loading.progress;
      const step =
        loading.progress < 1 ? `Downloading, ${Math.floor(loading.progress * 100)}%` : "Starting Python";
      write(part(box, "step"), step);
    }
    if (box.hidden === hidden) return;
    box.hidden = hidden;
    changed();
  });
}

/** Runs `job` with the button marked busy. It stays focusable, so a keyboard user keeps their place. */
export function onPress(button: HTMLElement, job: () => Promise<void>): void {
  button.onclick = async () => {
    if (button.ariaDisabled === "true") return;
    button.ariaDisabled = "true";
    try {
      await job();
    } finally {
      button.ariaDisabled = null;
    }
  };
}
