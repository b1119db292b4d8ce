/** Fitting a story's step on one screen: its text, and above it the places that it names. */

import type { Diagram } from "../../stage/diagram.ts";
import { part } from "../../ui/dom.ts";

const LEAST_ROOM = 220;
const MARGIN = 14;
/** A stage is shown whole if that leaves it this much of its natural size. Otherwise it scrolls. */
const LEAST_WHOLE_SCALE = 0.85;

/** Gives the stage the height that the story leaves, and scrolls it to these places. */
export function frameStep(figure: HTMLElement, diagram: Diagram, places: string[]): void {
  const box = part(figure, "stage");
  const room = Math.max(LEAST_ROOM, innerHeight - part(figure, "story").offsetHeight - MARGIN);
  figure.style.setProperty("--stage-room", `${room}px`);
  const { height, width } = diagram.layout;
  const spanOf = (elements: Element[]) => {
    const boxes = elements.map((element) => element.getBoundingClientRect());
    const [top, bottom] = [
      Math.min(...boxes.map(({ top }) => top)),
      Math.max(...boxes.map(({ bottom }) => bottom)),
    ];
    return { length: bottom - top, middle: (top + bottom) / 2 };
  };
  const named = diagram.elementsOf(places);
  const scaleToFit = (length: number) => (room - MARGIN) / length;
  const namedLength = named.length > 0 ? spanOf(named).length / (diagram.root.getScreenCTM()?.a ?? 1) : 0;
  const isWhole = scaleToFit(height) >= Math.min(LEAST_WHOLE_SCALE, box.clientWidth / width);
  const scale = isWhole ? scaleToFit(height) : Math.min(1, scaleToFit(namedLength));
  figure.style.setProperty("--stage-height", `${height * scale}px`);
  if (named.length > 0) box.scrollBy(0, spanOf(named).middle - spanOf([box]).middle);
}

/** Scrolls the page as little as will show the stage and the story. */
export function scrollToStep(figure: HTMLElement): void {
  const { top } = part(figure, "stage").getBoundingClientRect();
  const { bottom } = part(figure, "story").getBoundingClientRect();
  scrollBy({ top: Math.max(Math.min(0, top), bottom - innerHeight), behavior: "instant" });
}
