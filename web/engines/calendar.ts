interface Entry<T> {
  time: number;
  order: number;
  value: T;
}

/** A binary heap of things to come. Those of one time come in the order in which they were scheduled. */
export class Calendar<T> {
  private readonly heap: Entry<T>[] = [];
  private scheduled = 0;

  schedule(time: number, value: T): void {
    const entry = { time, order: this.scheduled++, value };
    let hole = this.heap.length;
    for (let parent = (hole - 1) >> 1; isEarlier(entry, this.heap[parent]); parent = (hole - 1) >> 1) {
      this.heap[hole] = this.heap[parent] as Entry<T>;
      hole = parent;
    }
    this.heap[hole] = entry;
  }

  /** Removes and returns the earliest entry, if there is one. */
  pull(): { time: number; value: T } | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (!last || last === first) return first;
    let hole = 0;
    for (;;) {
      const left = 2 * hole + 1;
      const child = isEarlier(heap[left + 1], heap[left]) ? left + 1 : left;
      if (!isEarlier(heap[child], last)) break;
      heap[hole] = heap[child] as Entry<T>;
      hole = child;
    }
    heap[hole] = last;
    return first;
  }
}

function isEarlier<T>(a: Entry<T> | undefined, b: Entry<T> | undefined): boolean {
  return !!a && !!b && (a.time < b.time || (a.time === b.time && a.order < b.order));
}
