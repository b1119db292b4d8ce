/** Telling the reader how something went. */

import { messageOf } from "../errors.ts";
import { write } from "./dom.ts";

export type Tone = "good" | "bad" | "plain";

/** Shows a message that is good news, bad news or neither. */
export function showStatus(element: HTMLElement, text: string, tone: Tone = "plain"): void {
  write(element, text);
  element.dataset.tone = tone;
  // The cause may be that the site has changed under this page, and web/entry/freshness.ts looks into that.
  if (tone === "bad") dispatchEvent(new Event("simreel-fault"));
}

/** Returns a sentence that says what failed, and then why. */
export function failureText(whatFailed: string, error: unknown): string {
  return `${whatFailed}: ${messageOf(error)}.`;
}
