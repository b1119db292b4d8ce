/** The controls of the place that a reader has selected, shown beside it in the picture. */

import type { Diagram } from "../../stage/diagram.ts";
import { html, part } from "../../ui/dom.ts";

const GAP = 6;

export class PlaceMenu {
  private readonly menu = html("fieldset", {
    class: "deck place-menu live",
    "data-part": "place-menu",
    "data-locks": "",
    hidden: "",
  });
  private updateControls: () => void = () => {};

  /** `wire` makes the controls in a panel work, and returns a function that brings them up to date. */
  constructor(
    private readonly figure: HTMLElement,
    private readonly wire: (panel: HTMLElement) => () => void,
  ) {
    part(figure, "stage").after(this.menu);
    addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
    addEventListener("pointerdown", ({ target }) => this.menu.contains(target as Node) || this.close());
  }

  /** Opens under a click, if that is on a place that has controls: its own, or those of a route from or to it. */
  open(click: MouseEvent, diagram: Diagram): void {
    const { menu } = this;
    const name = diagram.placeAt(click) ?? "";
    const groups = [...part(this.figure, "deck").querySelectorAll(".station-controls")].filter((group) =>
      [...group.querySelectorAll<HTMLElement>('[data-action]:not([data-action="set_param"])')].some(
        ({ dataset }) => dataset.names?.split(" ").slice(0, 2).includes(name),
      ),
    );
    menu.hidden = groups.length === 0;
    if (menu.hidden) return;
    menu.replaceChildren(
      ...groups.map((group) => group.cloneNode(true)),
      html("small", {}, "Choose Free play to use these."),
    );
    this.updateControls = this.wire(menu);
    this.update();
    const frame = (menu.offsetParent ?? document.body).getBoundingClientRect();
    const cards = diagram.elementsOf([name]).map((element) => element.getBoundingClientRect());
    const bottom = cards.find((card) => card.top <= click.clientY && click.clientY <= card.bottom)?.bottom;
    const left = Math.min(
      click.clientX - frame.left - menu.offsetWidth / 2,
      frame.width - menu.offsetWidth - GAP,
    );
    menu.style.left = `${Math.max(GAP, left)}px`;
    menu.style.top = `${(bottom ?? click.clientY) - frame.top + GAP}px`;
  }

  update(): void {
    if (!this.menu.hidden) this.updateControls();
  }

  close(): void {
    this.menu.hidden = true;
  }
}
