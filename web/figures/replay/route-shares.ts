/** The percentages on routes follow the parameters that a log's actions set. */

import { inForceAt } from "../../log/actions.ts";
import type { Producers } from "../../site.ts";
import type { Playback } from "./playback.ts";

/** Returns what to call with the time of each frame. */
export function followShares(playback: Playback, producers: Producers): (now: number) => void {
  let shown = JSON.stringify(playback.log.header.params);
  return async (now) => {
    const { header } = playback.log;
    const { params } = inForceAt(header, now);
    const wanted = JSON.stringify(params);
    if (wanted === shown) return;
    shown = wanted;
    const { wide } = await producers.layout({ ...header, params }, {});
    if (wanted === shown) playback.relabel(wide.edges);
  };
}
