//! What a run does when it is acted upon.

use super::line::Claim;
use super::{Item, NOWHERE, Run};
use crate::model::{Deed, Staffing};
use crate::random::Streams;
use crate::sink::Sink;

/// Published items are numbered from here for keyed streams, so that a source's own keep their luck.
const FIRST_PUBLISHED: u64 = 1 << 40;

impl<'a, S: Sink, R: Streams, const RICH: bool> Run<'a, S, R, RICH> {
    #[cold]
    pub(super) fn act(&mut self, deed: &'a Deed) {
        match *deed {
            Deed::Become(ref model) => self.model = model,
            Deed::Publish { source, count } => {
                for _ in 0..count {
                    self.feeds[source].published += 1;
                    let (way, slot) = self.admit(source, FIRST_PUBLISHED + self.feeds[source].published);
                    self.send(way, slot, Some(source));
                }
            }
            Deed::Bind(binding) => {
                self.unbound.retain(|it| (it.from, it.to) != (binding.from, binding.to));
                self.unbound.push(binding);
            }
            Deed::Staff { station, kind, change } => {
                let line = &mut self.lines[station];
                match change {
                    Staffing::Crash(interrupted) if !line.down => {
                        self.set_servers(station, kind, 0);
                        self.lines[station].down = true;
                        self.interrupt(station, interrupted);
                    }
                    Staffing::Restore if line.down => {
                        line.down = false;
                        let staffed = line.staffed;
                        self.staff(station, kind, staffed);
                    }
                    Staffing::Servers(servers) => self.staff(station, kind, servers),
                    _ => {}
                }
            }
        }
    }

    /// Each item goes to the head of the queue, so the one that started last goes first.
    fn interrupt(&mut self, station: usize, kind: usize) {
        let here = |item: &Item| usize::from(item.serving) == station;
        let mut slots = std::collections::BinaryHeap::new();
        for (slot, item) in self.items.iter().enumerate().filter(|(_, item)| here(item)) {
            slots.push((item.began, slot as u32));
        }
        while let Some((_, slot)) = slots.pop() {
            let item = &mut self.items[slot as usize];
            (item.serving, item.ticket) = (NOWHERE, item.ticket.wrapping_add(1));
            let line = &mut self.lines[station];
            line.queues[0].push_front(Claim { slot, ticket: item.ticket });
            (line.waiting, line.free) = (line.waiting + 1, line.free + 1);
            self.emit(kind, slot, None);
        }
        for ahead in 0..self.lines.len() {
            self.lines[ahead].blocked.retain(|blocked| blocked.upstream != station);
            self.loosen(ahead);
        }
    }
}
