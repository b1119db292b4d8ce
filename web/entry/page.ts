/** A site's first script. It has only what the top of a page usually needs. */

import { replayer } from "../figures/replayer.ts";
import { start } from "./start.ts";

start({ replayer });
