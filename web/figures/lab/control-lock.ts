/** One switch for every control that changes the simulation. The template marks each with `data-locks`. */

export class ControlLock {
  held = false;
  private readonly idle = new Set<Element>();

  constructor(private readonly figure: HTMLElement) {}

  set(held: boolean): void {
    this.held = held;
    for (const control of this.figure.querySelectorAll("[data-locks]")) {
      control.toggleAttribute("disabled", held || this.idle.has(control));
    }
  }

  /** Keep a control disabled for a reason of its own, whatever the lock does. */
  rest(control: Element, idle: boolean): void {
    this.idle[idle ? "add" : "delete"](control);
    this.set(this.held);
  }
}
