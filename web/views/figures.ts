/** The figures that share the script `figures.js`. */

export { bench } from "./bench.ts";
export { capacity } from "./capacity.ts";
export { film } from "./film.ts";
export { python } from "./python.ts";
export { whatif } from "./whatif.ts";
