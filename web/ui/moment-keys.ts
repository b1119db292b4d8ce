/** The keys of an address that say where a replay stands, and which part of its stage is in view. */

export const MOMENT_KEYS = ["t", "event", "follow", "place", "zoom", "routes"] as const;

export type MomentKey = (typeof MOMENT_KEYS)[number];

/** An address that is set to this has none of them. */
export const NO_MOMENT = Object.fromEntries(MOMENT_KEYS.map((key) => [key, undefined]));
