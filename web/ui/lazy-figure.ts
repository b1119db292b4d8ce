/** A figure whose code is fetched only once it is wanted. */

import type { FigureOptions } from "../generated/page-types.ts";
import type { PageContext } from "../page-context.ts";
import { html } from "./dom.ts";
import { failureText, showStatus } from "./status.ts";
import { whenVisible } from "./viewport.ts";

/**
 * Starts a figure when the address names it, when it is in view, or when the reader has scrolled or clicked.
 */
export function startLazily(figure: HTMLElement, options: FigureOptions, page: PageContext): void {
  const kind = figure.dataset.figure ?? "";
  const isLab = kind === "lab";
  const status = html("p", { class: "status", role: "status" });
  let attempts = 0;

  async function start(): Promise<void> {
    status.remove();
    try {
      // A browser remembers a failed import by its address, so each attempt has its own.
      const address = `${page.site.assets[isLab ? "lab.js" : "figures.js"]}${"#".repeat(attempts++)}`;
      const script = await import(new URL(address, document.baseURI).href);
      await script[kind](figure, options, page);
      figure.classList.add("alive");
    } catch (error) {
      showStatus(status, failureText("This figure did not load", error), "bad");
      const retry = html("button", { type: "button" }, "Retry");
      retry.onclick = start;
      status.append(" ", retry);
      figure.firstElementChild?.append(status);
    }
  }

  const keys = [...new URLSearchParams(location.search).keys()];
  if (keys.some((key) => key.startsWith(options.prefix))) {
    if (isLab && !location.hash) figure.scrollIntoView();
    start();
  } else if (isLab) {
    // A lab runs the kernel as it starts, which is too much to do for one that is never seen.
    whenVisible(figure).then(start);
  } else {
    Promise.race([whenVisible(figure), page.engaged]).then(start);
  }
}
