/** Estimates in words, with the digits that their intervals can bear. `simreel/studies/metric_wording.py` does the same. */

import type { Estimate } from "../site.ts";
import { decimal } from "./format.ts";

export function estimateText(metric: string, { mean, low, high }: Estimate, signed = false) {
  const [scale, unit] = metric.endsWith(".utilisation") ? [100, "%"] : [1, ""];
  const width = (((high ?? 0) - (low ?? 0)) / 2 || Math.abs(mean ?? 0) / 100) * scale;
  const digits = width > 1e-9 ? Math.min(6, Math.max(0, 1 - Math.floor(Math.log10(width)))) : 0;
  const text = (value: number | null) => {
    if (value === null) return "–";
    const rounded = Number((value * scale).toFixed(digits));
    return `${rounded < 0 ? "−" : signed && rounded > 0 ? "+" : ""}${decimal(Math.abs(rounded), digits)}${unit}`;
  };
  return { mean: text(mean), interval: `${text(low)} to ${text(high)}` };
}
