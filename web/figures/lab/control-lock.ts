/** One switch for every control that changes the simulation. The template marks each with `data-locks`. */

export class ControlLock {
  isLocked = false;
  private readonly unavailable = new Set<Element>();

  constructor(private readonly figure: HTMLElement) {}

  setLocked(isLocked: boolean): void {
    this.isLocked = isLocked;
    for (const control of this.figure.querySelectorAll("[data-locks]")) {
      control.toggleAttribute("disabled", isLocked || this.unavailable.has(control));
    }
  }

  /** An unavailable control is disabled for a reason of its own, whatever the lock does. */
  setUnavailable(control: Element, isUnavailable: boolean): void {
    if (isUnavailable) this.unavailable.add(control);
    else this.unavailable.delete(control);
    this.setLocked(this.isLocked);
  }
}
