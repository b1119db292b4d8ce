/** What the reader can see, and whether they want it to move. */

/** Tells `listener` whenever the element comes into view or leaves it. */
export function watchVisibility(element: Element, listener: (isVisible: boolean) => void): void {
  new IntersectionObserver((entries) => listener(entries.at(-1)?.isIntersecting ?? false)).observe(element);
}

/** Resolves when the element is first in view. */
export function whenVisible(element: Element): Promise<void> {
  return new Promise((resolve) => {
    watchVisibility(element, (isVisible) => {
      if (isVisible) resolve();
    });
  });
}

/** Returns whether the reader has asked their browser for less motion. */
export function prefersReducedMotion(): boolean {
  return matchMedia("(prefers-reduced-motion: reduce)").matches;
}
