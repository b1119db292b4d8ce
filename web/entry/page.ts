/** A site's first script. It has only what the top of a page usually needs. */

import { replayer } from "../figures/replayer.ts";
import { startFigures } from "./start.ts";

startFigures({ replayer });
