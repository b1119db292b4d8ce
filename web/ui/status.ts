/** Telling the reader how something went. */

import { messageOf } from "../errors.ts";
import { html, optionalPart, write } from "./dom.ts";

export type Tone = "good" | "bad" | "plain";

/** Shows a message that is good news, bad news or neither. */
export function showStatus(element: HTMLElement, text: string, tone: Tone = "plain"): void {
  write(element, text);
  element.dataset.tone = tone;
  // The cause may be that the site has changed under this page. web/entry/reload-stale-page.ts finds out.
  if (tone === "bad") dispatchEvent(new Event("simreel-fault"));
}

/** From now on, a figure's messages appear under whichever of its controls the reader last used. */
export function keepMessagesBesideControls(figure: HTMLElement): void {
  const follow = ({ target, type }: Event) => {
    const control = (target as Element).closest(type === "click" ? "button" : "input");
    const isExempt = control?.closest('.status, .loading, .notice, .place-menu, [data-part$="scrubber"]');
    if (control && !isExempt) moveMessagesTo(figure, control);
  };
  for (const type of ["click", "input"]) figure.addEventListener(type, follow, { capture: true });
}

/** Puts a figure's status and its progress bar under a control. A message that was elsewhere is cleared. */
export function moveMessagesTo(figure: HTMLElement, control: Element): void {
  const status = optionalPart(figure, "status");
  const group = control.closest("tr, .bar, .station-controls, .slider, .notice");
  if (!status || !group) return;
  const messages = [optionalPart(figure, "loading") ?? [], status].flat();
  if (group.nextElementSibling?.contains(messages[0] ?? null)) return;
  showStatus(status, "");
  const earlierRow = status.closest("tr");
  if (group.matches("tr")) group.after(html("tr", { class: "messages" }, html("td", {}, ...messages)));
  else group.after(...messages);
  earlierRow?.remove();
}

/** Returns a sentence that says what failed, and then why. */
export function failureText(whatFailed: string, error: unknown): string {
  return `${whatFailed}: ${messageOf(error)}.`;
}
