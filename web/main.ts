/** A site's first script. It has only what the top of a page usually needs. */

import { start } from "./start.ts";
import { replayer } from "./views/replayer.ts";

start({ replayer });
