/** Brings to life the figures that the build drew as stills. */

import { createProducers } from "../engines/producers.ts";
import type { Page, SiteData } from "../site.ts";
import { find } from "../ui/dom.ts";
import { loadLazily } from "../ui/lazy-figure.ts";

export type Views = Record<string, (figure: HTMLElement, options: never, page: Page) => void>;

/** A kind of figure that is not among `views` has its code fetched when it is wanted. */
export function start(views: Views): void {
  const site: SiteData = JSON.parse(find(document, "#simreel-data").textContent);
  const engaged = new Promise((resolve) => {
    for (const type of ["scroll", "pointerdown", "keydown"])
      addEventListener(type, resolve, { once: true, capture: true });
  });
  const page: Page = { site, engaged, producers: createProducers(site), replayers: new Map() };
  for (const figure of document.querySelectorAll<HTMLElement>("[data-figure]")) {
    const view = views[figure.dataset.figure ?? ""];
    try {
      (view ?? loadLazily)(figure, site.figures[figure.id] as never, page);
      figure.classList.toggle("alive", !!view);
    } catch (error) {
      // Its still remains, and the other figures are not its concern.
      reportError(error);
    }
  }
}
