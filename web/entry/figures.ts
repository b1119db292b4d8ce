/** The figures that share the script `figures.js`. */

export { bench } from "../figures/bench.ts";
export { capacity } from "../figures/capacity.ts";
export { film } from "../figures/film.ts";
export { python } from "../figures/python-rerun.ts";
export { whatif } from "../figures/whatif.ts";
