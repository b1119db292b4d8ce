/** The box in which a reader names an item to follow, and the list of its journey. */

import type { Log } from "../../log/log.ts";
import { assign, optionalPart, part, write } from "../../ui/dom.ts";
import { showStatus } from "../../ui/status.ts";
import { Journey } from "./journey.ts";
import type { Wording } from "./wording.ts";

/** What following asks of its replay. */
export interface FollowingHost {
  readonly log: Log;
  readonly wording: Wording;
  goTo(count: number): void;
}

export class Following {
  item: number | undefined;
  private journey: Journey | undefined;
  private readonly box: HTMLInputElement;

  /** `onChange` is called when the reader has picked another item, or none. */
  constructor(
    private readonly figure: HTMLElement,
    private readonly host: FollowingHost,
    private readonly onChange: () => void,
  ) {
    const { log, wording } = host;
    const placeholder = log.itemCount > 0 ? `e.g. ${wording.idOf(1)}` : "";
    const inputmode = log.header.model?.items ? "text" : "numeric";
    this.box = assign(part<HTMLInputElement>(figure, "follow"), { type: "text", inputmode, placeholder });
    this.box.style.setProperty("--letters", String(placeholder.length));
    write(optionalPart(figure, "follow-label"), `Follow ${wording.item}`);
    this.box.value = "";
    this.box.oninput = () => {
      const text = this.box.value.trim();
      this.show(wording.findItem(text));
      showStatus(
        part(figure, "status"),
        text && !this.item ? `There is no ${wording.item} “${text}” in this run.` : "",
      );
      onChange();
    };
    this.show(undefined);
  }

  /** Follows an item, or none, as if the reader had typed its id. */
  pick(item: number | undefined): void {
    this.box.value = item === undefined ? "" : this.host.wording.idOf(item);
    this.show(item);
    this.onChange();
  }

  /** Lists an item's journey in the host's present log. If that has no such item, none is followed. */
  show(item: number | undefined): void {
    const { host } = this;
    const list = part(this.figure, "journey");
    this.item = item !== undefined && item <= host.log.itemCount ? item : undefined;
    this.journey = this.item
      ? new Journey(list, host.log, this.item, host.wording, (count) => host.goTo(count))
      : undefined;
    list.hidden = !this.item;
  }

  markCurrent(count: number): void {
    this.journey?.markCurrent(count);
  }
}
