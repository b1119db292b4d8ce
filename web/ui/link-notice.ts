/** Saying, at the top of a figure or of the page, that it does not show what the reader's link asked for. */

import { button, html } from "./dom.ts";

/** Shows a notice with any buttons, in place of an earlier one. `onDismiss` is called if the reader closes it. */
export function showLinkNotice(
  within: HTMLElement,
  text: string,
  offers: HTMLElement[] = [],
  onDismiss?: () => void,
): void {
  clearLinkNotice(within);
  const dismiss = button("Dismiss", () => {
    clearLinkNotice(within);
    onDismiss?.();
  });
  const notice = html(
    "p",
    { class: "notice", role: "alert", "data-part": "notice" },
    html("span", {}, text),
    ...offers,
    dismiss,
  );
  (within.querySelector(":scope > .panel") ?? within).prepend(notice);
}

export function hasLinkNotice(within: HTMLElement): boolean {
  return noticeOf(within) !== null;
}

export function clearLinkNotice(within: HTMLElement): void {
  noticeOf(within)?.remove();
}

function noticeOf(within: HTMLElement): Element | null {
  return within.querySelector(":scope > [data-part=notice], :scope > .panel > [data-part=notice]");
}
