/** Who holds resources at one moment: a dot on each unit, and a pip on each item that keeps one. */

import type { Card, Layout } from "../generated/kernel-types.ts";
import type { Fold, Holding } from "../log/fold.ts";
import { itemOf } from "../log/visits.ts";
import { svg } from "../ui/dom.ts";
import { onStage, type Point } from "./geometry.ts";

/** An item wears at most one pip at each of its corners. */
const PIP_CORNERS: Point[] = [
  [1, -1],
  [-1, -1],
  [1, 1],
  [-1, 1],
];

/** Where an item's dot or one of its units is drawn. */
export interface Spot {
  id: number;
  position: Point;
  radius: number;
}

export class Units {
  /** The units that items hold. */
  spots: Spot[] = [];
  /** For each item, the classes of the resources that it keeps. */
  private kept = new Map<number, Set<string>>();
  private readonly holders = svg("g");
  private readonly pips = svg("g");
  private shownCount = -1;

  /** Draws into `stage`, unless there are no resources. */
  constructor(
    private readonly fold: Fold,
    private readonly layout: Layout,
    stage: SVGElement,
  ) {
    if (!layout.places.some(({ kind }) => kind === "resource")) return;
    this.holders.classList.add("items");
    this.pips.classList.add("items");
    stage.append(this.holders, this.pips);
  }

  /** Draws the fold's present state, given the dots that are on the stage by the keys of their visits. */
  draw(dots: Map<number, Omit<Spot, "id">>): void {
    if (!this.holders.parentNode) return;
    if (this.shownCount !== this.fold.count) this.drawHolders();
    this.shownCount = this.fold.count;
    this.pips.replaceChildren();
    for (const [visit, { position, radius }] of dots) {
      for (const [index, colour] of [...(this.kept.get(itemOf(visit)) ?? [])].entries()) {
        const corner = PIP_CORNERS[index];
        if (!corner) break;
        const x = (position[0] + radius * (corner[0] * 0.9 - 0.5)).toFixed(1);
        const y = (position[1] + radius * (corner[1] * 0.9 - 0.5)).toFixed(1);
        this.pips.append(svg("rect", { class: `pip worn ${colour}`, x, y, width: radius, height: radius }));
      }
    }
  }

  private drawHolders(): void {
    this.spots = [];
    this.kept = new Map();
    this.holders.replaceChildren();
    for (const [place, card] of this.layout.places.entries()) {
      if (!card.pip_class) continue;
      for (const holding of this.fold.holdings(place)) {
        const { item, at, seat } = holding;
        if (at === undefined)
          this.kept.set(item, (this.kept.get(item) ?? new Set<string>()).add(card.pip_class));
        const spot = card.seats[seat];
        if (spot) this.drawHolder(card, onStage(card, spot), holding);
      }
    }
  }

  private drawHolder(card: Card, position: Point, { item, at, isForRepair }: Holding): void {
    const [x, y] = position;
    const radius = card.seated_radius;
    const colour = item
      ? this.layout.item_classes[this.fold.log.typeOf(item)]
      : isForRepair
        ? "repair"
        : "batch";
    const classes = `item holder ${colour}`.trim();
    this.holders.append(svg("circle", { class: classes, cx: x.toFixed(1), cy: y.toFixed(1), r: radius }));
    if (item) this.spots.push({ id: item, position, radius });
    if (!card.has_captions) return;
    const who = item ? `#${item}` : isForRepair ? "repair" : "batch";
    const caption = svg("text", { class: "caption", x: (x + 14).toFixed(1), y: (y + 4).toFixed(1) });
    caption.append(at === undefined ? `kept by ${who}` : `${who} · ${this.layout.places[at]?.short_label}`);
    this.holders.append(caption);
  }
}
