/** The place that a reader has picked, in the picture or from a list. */

import type { Log } from "../../log/log.ts";
import { html } from "../../ui/dom.ts";
import type { Wording } from "./wording.ts";

export class Picking {
  /** The index of the place. */
  place: number | undefined;
  /** A menu of the places by their labels, for a picture that is too large to search by eye. */
  readonly finder = html("select", { "data-part": "go-to", "aria-label": "Go to a place" });
  private readonly names: string[];

  /** `onChange` is called with the name of the place that is now picked, if any is. */
  constructor(
    log: Log,
    { labelOf, isHidden }: Wording,
    private readonly onChange: (name: string | undefined) => void,
  ) {
    this.names = log.catalog.places.map(({ name }) => name);
    const options = this.names
      .flatMap((value, place) => (isHidden(place) ? [] : [html("option", { value }, labelOf(place))]))
      .sort((a, b) => a.text.localeCompare(b.text, "en", { numeric: true }));
    this.finder.append(html("option", { value: "" }, "Go to…"), ...options);
    this.finder.oninput = () => this.pick(this.finder.value);
  }

  get name(): string | undefined {
    return this.names[this.place ?? -1];
  }

  /** Picks the place with this name, or none, and returns whether there is such a place. */
  pick(name: string | undefined): boolean {
    const place = this.names.indexOf(name ?? "");
    this.place = place < 0 ? undefined : place;
    this.finder.value = this.name ?? "";
    this.onChange(this.name);
    return place >= 0;
  }
}
