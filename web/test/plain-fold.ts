/** Applying events one by one, as docs/logs.md tells it, to check the quick fold by. */

export function plainState(log, count) {
  const places = log.model.places.map(({ servers }) => ({ total: 0, servers, queue: [], seats: [] }));
  const seen = new Set();
  for (let index = 0; index < count; index++) {
    const [{ effect, place, value, id }, stay] = [log.event(index), log.stay(index)];
    const here = places[place];
    if (value !== undefined) {
      here[effect === "level" ? "total" : "servers"] = value;
      continue;
    }
    if (!seen.has(id)) places[log.columns.sources[id]].total++;
    seen.add(id);
    if (effect === "hold") {
      here.seats.find((it) => it?.stay === stay).held = true;
      continue;
    }
    for (const other of places) {
      other.queue = other.queue.filter((it) => it.stay !== stay);
      other.seats = other.seats.map((it) => (it?.stay === stay ? undefined : it));
    }
    const { priority } = log.place(log.columns.sources[id]);
    const seat = [...here.seats, undefined].indexOf(undefined);
    if (effect === "exit") here.total++;
    if (effect === "serve") here.seats[seat] = { stay, seat, held: false };
    if (effect === "requeue") here.queue.unshift({ stay, priority: -Infinity });
    if (effect === "queue")
      here.queue.splice(here.queue.findLastIndex((it) => it.priority <= priority) + 1, 0, { stay, priority });
  }
  return places.map(({ total, servers, queue, seats }) => {
    const seated = seats.filter(Boolean);
    const counts = {
      waiting: queue.length,
      serving: seated.length,
      held: seated.filter((it) => it.held).length,
    };
    return { total, servers, ...counts, queue: queue.map((it) => it.stay), seated };
  });
}

export function stateOf(fold) {
  return fold.log.model.places.map((_, place) => ({
    ...fold.at(place),
    queue: [...fold.queue(place)],
    seated: fold.seated(place).sort((a, b) => a.seat - b.seat),
  }));
}
