//! The steps that only richer stations take: blocking, timeouts and shifts.

use super::line::{Blocked, Claim, Slot};
use super::{NOWHERE, Run, What};
use crate::model::Way;
use crate::random::Streams;
use crate::sink::Sink;

impl<S: Sink, R: Streams, const RICH: bool> Run<'_, S, R, RICH> {
    /// The rare steps share this copy of `enter`, and `resume` of `start`, to keep the wasm small.
    #[inline(never)]
    pub(super) fn send(&mut self, way: Way, slot: Slot, source: Option<usize>) {
        self.announce(way, slot, source);
        self.enter(way.to, slot);
    }

    #[inline(never)]
    pub(super) fn resume(&mut self, station: usize) {
        self.start(station);
    }

    #[cold]
    pub(super) fn admit_blocked(&mut self) {
        while let Some(index) = self.loosened.pop_front() {
            while let Some(&Blocked { slot, upstream, way }) = self.lines[index].blocked.front()
                && self.lines[index].has_room(self.model.stations[index].queue_limit, upstream == index)
            {
                self.lines[index].blocked.pop_front();
                self.lines[upstream].free += 1;
                self.items[slot as usize].serving = NOWHERE;
                self.send(way, slot, None);
                self.resume(upstream);
                self.loosen(upstream);
            }
        }
    }

    #[cold]
    pub(super) fn time_out(&mut self, index: usize, claim: Claim) {
        let Some((_, way)) = self.model.stations[index].patience else { return };
        if !self.leave_queue(index, claim) {
            return;
        }
        // Where nobody is being served, nothing else would ever drop the cancelled claims.
        for queue in &mut self.lines[index].queues {
            while queue.front().is_some_and(|it| self.items[it.slot as usize].ticket != it.ticket) {
                queue.pop_front();
            }
        }
        let (way, _) = self.divert(way, claim.slot, None);
        self.send(way, claim.slot, None);
        self.loosen(index);
    }

    fn next_shift(&self, station: usize) -> Option<(f64, u64, usize)> {
        let shifts = self.model.stations[station].shifts.as_ref()?;
        let (time, servers) = shifts.nth(self.lines[station].shifts_begun)?;
        Some((time.max(self.now), servers, shifts.kind))
    }

    pub(super) fn schedule_shift(&mut self, station: usize) {
        if let Some((time, ..)) = self.next_shift(station) {
            self.schedule(time, What::Shift, station, Claim::default());
        }
    }

    #[cold]
    pub(super) fn begin_shift(&mut self, station: usize) {
        let Some((_, servers, kind)) = self.next_shift(station) else { return };
        self.lines[station].shifts_begun += 1;
        self.schedule_shift(station);
        self.staff(station, kind, servers);
    }

    /// A station that is down gets these servers when it is restored.
    #[inline(never)]
    pub(super) fn staff(&mut self, station: usize, kind: usize, servers: u64) {
        self.lines[station].staffed = servers;
        if !self.lines[station].down {
            self.set_servers(station, kind, servers);
            self.resume(station);
            self.loosen(station);
        }
    }

    pub(super) fn set_servers(&mut self, station: usize, kind: usize, servers: u64) {
        let line = &mut self.lines[station];
        line.free += servers as i64 - std::mem::replace(&mut line.servers, servers as i64);
        self.emitted += 1;
        self.sink.capacity(self.written, kind, servers);
    }
}
