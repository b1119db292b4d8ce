import { itemOf } from "../log/visits.ts";

/** Returns all that the page's fold says of each place, in the shape that `plainState` gives. */
export function stateOf(fold) {
  const { catalog } = fold.log;
  const name = (visit) => [itemOf(visit), catalog.is_recorded ? 0 : Math.floor(visit / 2 ** 32)];
  return catalog.places.map((_, place) => ({
    ...fold.at(place),
    queue: [...fold.queue(place)].map(name),
    gathered: [...fold.gathered(place)].map(name),
    seated: fold
      .seated(place)
      .map(({ visit, seat, state }) => ({ who: name(visit), seat, state }))
      .sort((a, b) => a.seat - b.seat),
    holders: fold
      .holdings(place)
      .map(({ item }) => item)
      .sort((a, b) => a - b),
    failedSeats: fold.failedSeats(place),
  }));
}
