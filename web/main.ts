/** The page's script: it brings to life the figures that the build drew as stills. */

import { createProducers } from "./engines/producers.ts";
import type { Page, SiteData } from "./site.ts";
import { bench } from "./views/bench.ts";
import { capacity } from "./views/capacity.ts";
import { find } from "./views/dom.ts";
import { film } from "./views/film.ts";
import { later } from "./views/later.ts";
import { python } from "./views/python.ts";
import { replayer } from "./views/replayer.ts";
import { whatif } from "./views/whatif.ts";

const VIEWS: Record<string, (figure: HTMLElement, options: never, page: Page) => void> = {
  bench,
  capacity,
  film,
  lab: later("lab"),
  python,
  replayer,
  whatif,
};

const site: SiteData = JSON.parse(find(document, "#simreel-data").textContent);
const page: Page = { site, producers: createProducers(site), replayers: new Map() };

for (const figure of document.querySelectorAll<HTMLElement>("[data-figure]")) {
  try {
    VIEWS[figure.dataset.figure ?? ""]?.(figure, site.figures[figure.id] as never, page);
  } catch (error) {
    // Its still remains, and the other figures are not its concern.
    reportError(error);
  }
}
