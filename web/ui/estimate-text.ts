/** Estimates in words. `simreel/studies/metric_wording.py` writes the stills the same way. */

import type { Estimate } from "../generated/kernel-types.ts";
import { decimal } from "./format.ts";

/** Returns an estimate's mean and interval, with the digits that the interval can bear. */
export function estimateText(metric: string, { mean, low, high }: Estimate, { signed = false } = {}) {
  const isShare = /\.(utilisation|downtime)$/.test(metric);
  const scale = isShare ? 100 : 1;
  const halfWidth = ((high ?? 0) - (low ?? 0)) / 2;
  const precision = (halfWidth || Math.abs(mean ?? 0) / 100) * scale;
  const digits = precision > 1e-9 ? Math.min(6, Math.max(0, 1 - Math.floor(Math.log10(precision)))) : 0;
  const text = (value: number | null) => {
    if (value === null) return "–";
    const rounded = Number((value * scale).toFixed(digits));
    const magnitude = `${decimal(Math.abs(rounded), digits)}${isShare ? "%" : ""}`;
    if (rounded < 0) return `−${magnitude}`;
    return signed && rounded > 0 ? `+${magnitude}` : magnitude;
  };
  return { mean: text(mean), interval: `${text(low)} to ${text(high)}` };
}
