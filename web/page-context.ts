/** What the figures of one page share. */

import type { SiteData } from "./generated/page-types.ts";
import type { Producers, Run } from "./producers.ts";

/** Every figure is given this, beside its own element and options. */
export interface PageContext {
  site: SiteData;
  producers: Producers;
  /** It resolves once the reader has scrolled, pointed or typed. Until then, downloads are kept small. */
  engaged: Promise<unknown>;
  /** For each model, the way to show a run in the page's first replayer of it. */
  replayers: Map<string, (run: Run) => void>;
}
