/** The seeds that every engine takes. */

export const MAX_SEED = 999_999_999;

/** Returns the seed that a reader typed, or undefined if the text is not one. */
export function parseSeed(text: string | null): number | undefined {
  return text !== null && /^\d{1,9}$/.test(text.trim()) ? Number(text) : undefined;
}
