/** The script of a single file or a notebook, where splitting would only repeat code. */

import { start } from "./start.ts";
import * as figures from "./views/figures.ts";
import { replayer } from "./views/replayer.ts";

start({ ...figures, replayer });
