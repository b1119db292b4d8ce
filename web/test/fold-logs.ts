/** For tests/test_fold.py: checks the fold against the plain one on each log that is named. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { columnsOf } from "../log/columns.ts";
import { Fold } from "../log/fold.ts";
import { Log } from "../log/log.ts";
import { plainState, stateOf } from "./plain-fold.ts";

for (const file of process.argv.slice(2)) {
  const fold = new Fold(new Log(columnsOf(readFileSync(file))));
  for (const share of [0.5, 0.1, 1, 0.31, 0.32, 0.9, 0]) {
    fold.seek(Math.floor(share * fold.log.length));
    assert.deepEqual(stateOf(fold), plainState(fold.log, fold.count), `${file} at ${fold.count}`);
  }
}
console.log(`${process.argv.length - 2} agree`);
