/** The script of a single file or a notebook, where splitting would only repeat code. */

import { replayer } from "../figures/replayer.ts";
import * as figures from "./figures.ts";
import { startFigures } from "./start.ts";

startFigures({ ...figures, replayer });
