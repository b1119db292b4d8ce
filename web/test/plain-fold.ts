/**
 * Applying a log's events one by one, as docs/logs.md tells it, to check the page's fold by.
 *
 * It imports nothing. It reads the written events and the kernel's catalog, and keeps one list of visits.
 */

/** Returns the state of each place after the first `count` events. */
export function plainState(events, catalog, count) {
  const places = catalog.places.map(({ servers }) => ({ total: 0, servers }));
  const sourceOfItem = new Map();
  // Each is an item's latest event at a station, and they are in the order of those events.
  let visits = [];
  for (const { id: item, type, source, value } of events.slice(0, count)) {
    const meaning = catalog.events.find(({ name }) => name === type);
    const { effect, place } = meaning;
    if (effect === "level" || effect === "capacity") {
      places[place][effect === "level" ? "total" : "servers"] = value;
      continue;
    }
    if (!sourceOfItem.has(item)) {
      sourceOfItem.set(item, source ? catalog.places.findIndex(({ name }) => name === source) : 0);
      places[sourceOfItem.get(item)].total++;
    }
    const ended = endedVisit(
      visits.filter((visit) => visit.item === item),
      meaning,
    );
    visits = visits.filter((visit) => visit !== ended);
    if (effect === "exit") {
      places[place].total++;
    } else if (effect === "serve") {
      visits.push({ item, place, effect, seat: lowestFreeSeat(visits, place) });
    } else if (effect === "hold") {
      visits.push({ item, place, effect, seat: ended.seat });
    } else if (effect !== "release") {
      visits.push({ item, place, effect, priority: catalog.places[sourceOfItem.get(item)].priority });
    }
  }
  return places.map((place, index) => ({
    ...place,
    ...occupants(visits.filter((visit) => visit.place === index)),
  }));
}

/** Returns the one of an item's visits that an event takes the place of, if there is one. */
function endedVisit(visits, { effect, place, keeps, detour }) {
  const oldestHere = (state) => visits.find((visit) => visit.place === place && visit.effect === state);
  if (effect === "release" && detour?.why === "timeout") return oldestHere("queue");
  if (effect === "release") return oldestHere("serve") ?? oldestHere("queue");
  if (effect === "hold" || effect === "requeue") return oldestHere("serve") ?? oldestHere("hold");
  const waiting = effect === "serve" ? (oldestHere("requeue") ?? oldestHere("queue")) : undefined;
  return waiting ?? (keeps ? undefined : visits[0]);
}

function lowestFreeSeat(visits, place) {
  let seat = 0;
  while (visits.some((visit) => visit.place === place && visit.seat === seat)) seat++;
  return seat;
}

function occupants(visits) {
  const interrupted = visits.filter(({ effect }) => effect === "requeue").reverse();
  const others = visits.filter(({ effect }) => effect === "queue").sort((a, b) => a.priority - b.priority);
  const queue = [...interrupted, ...others].map(({ item }) => item);
  const seated = visits
    .filter(({ seat }) => seat !== undefined)
    .map(({ item, seat, effect }) => ({ item, seat, isHeld: effect === "hold" }))
    .sort((a, b) => a.seat - b.seat);
  const held = seated.filter(({ isHeld }) => isHeld).length;
  return { waiting: queue.length, serving: seated.length, held, queue, seated };
}
