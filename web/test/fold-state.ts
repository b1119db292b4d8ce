import { itemOf } from "../log/visits.ts";

/** Returns all that the page's fold says of each place, in the shape that `plainState` gives. */
export function stateOf(fold) {
  return fold.log.catalog.places.map((_, place) => ({
    ...fold.at(place),
    queue: [...fold.queue(place)].map(itemOf),
    seated: fold
      .seated(place)
      .map(({ visit, seat, isHeld }) => ({ item: itemOf(visit), seat, isHeld }))
      .sort((a, b) => a.seat - b.seat),
  }));
}
