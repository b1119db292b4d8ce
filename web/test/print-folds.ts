/**
 * For tests/test_fold.py. It reads a list of `{file, times}` as JSON, and prints for each the state at every
 * time, by the page's fold and by the plain one.
 */

import { readFileSync } from "node:fs";
import { Fold } from "../log/fold.ts";
import { parseLog } from "../log/written-log.ts";
import { stateOf } from "./fold-state.ts";
import { replayable } from "./kernel.ts";
import { plainState } from "./plain-fold.ts";

function statesOf({ file, times }) {
  const written = parseLog(readFileSync(file));
  const fold = new Fold(replayable(written));
  return times.map((time) => {
    fold.seekTime(time);
    const count = written.events.filter(({ t }) => t <= time).length;
    const { catalog } = fold.log;
    const holdings = catalog.places.map((_, place) =>
      fold.holdings(place).map(({ seat, item, at }) => [seat, item, catalog.places[at]?.name ?? null]),
    );
    const plain = plainState(written.events, catalog, count);
    return { page: stateOf(fold), plain, holdings, inSystem: fold.inSystem, end: fold.log.end };
  });
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(statesOf)));
