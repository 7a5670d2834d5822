//! Reads the ranks' logs as they come, and keeps only what is still open.

mod accesses;
mod matching;
mod operation;
mod replay;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result};
use misfire_protocol::check::log::{
    BufferUse, Event, MOST_UNREAD_SEGMENTS, Origin, Post, Segment, Slot, segment_name,
};
use misfire_protocol::check::{Stage, Status};

use self::accesses::Accesses;
pub use self::matching::Awaited;
use self::matching::Matching;
use self::operation::Operation;
use self::replay::Replay;
use crate::remark::Remark;

#[derive(Default)]
struct Rank {
    segments: u64,
    origins: Vec<Rc<Origin>>,
    slots: Vec<Option<Rc<Operation>>>,
    buffers: Vec<BufferUse>,
}

#[derive(Default)]
pub struct Log {
    ranks: Vec<Rank>,
    matching: Matching,
    replay: Replay,
    accesses: Accesses,
    pardoned: Vec<Remark>,
}

impl Rank {
    fn at(&self, slot: Slot) -> Option<&Rc<Operation>> {
        self.slots.get(slot as usize)?.as_ref()
    }
}

impl Log {
    /// Takes a segment from each rank in turn, since each one's waits on the others'.
    pub fn read(&mut self, dir: &Path, ranks: &[Status]) -> Result<()> {
        self.make_room(ranks.iter().map(|status| status.size).max().unwrap_or_default());
        // A rank is never further ahead, so this is all that was there at the start.
        for _ in 0..=MOST_UNREAD_SEGMENTS {
            let mut has_read = false;
            for status in ranks {
                let path =
                    dir.join(segment_name(status.identity, self.ranks[status.rank].segments));
                let bytes = match fs::read(&path) {
                    Err(error) if error.kind() == ErrorKind::NotFound => continue,
                    bytes => bytes?,
                };
                fs::remove_file(&path)?;
                self.take(
                    status.rank,
                    postcard::from_bytes(&bytes).context("a rank's log is damaged")?,
                );
                has_read = true;
            }
            if !has_read {
                break;
            }
            self.settle();
        }
        Ok(())
    }

    fn make_room(&mut self, size: usize) {
        self.ranks.resize_with(size.max(self.ranks.len()), Rank::default);
        self.replay.make_room(size);
    }

    fn settle(&mut self) {
        self.matching.admit_decided();
        self.replay.advance();
    }

    fn take(&mut self, rank: usize, Segment { origins, buffers, events }: Segment) {
        let own = &mut self.ranks[rank];
        own.segments += 1;
        own.origins.extend(origins.into_iter().map(Rc::new));
        own.buffers.extend(buffers);
        events.into_iter().for_each(|event| self.apply(rank, event));
    }

    fn apply(&mut self, rank: usize, event: Event) {
        let own = &self.ranks[rank];
        match event {
            Event::Post(slot, post) => self.post(rank, slot, post, false),
            Event::Block(slot, post) => self.post(rank, slot, post, true),
            Event::Waited(slot) => own.at(slot).into_iter().for_each(|operation| {
                self.matching.decide(operation, operation.post.peer, operation.post.tag);
                self.replay.wait(operation);
            }),
            Event::Matched(slot, peer, tag) => {
                own.at(slot)
                    .into_iter()
                    .for_each(|receive| self.matching.decide(receive, peer, tag));
            }
            Event::Fill(slot, origin, room) => own.at(slot).into_iter().for_each(|probe| {
                self.matching.fill(probe, own.origins[origin as usize].clone(), room);
            }),
            Event::Withdraw(slot) => {
                own.at(slot).into_iter().for_each(|it| self.matching.withdraw(it))
            }
            Event::Collective { context, number, members } => {
                self.replay.meet(rank, context, number, members)
            }
            Event::Disorder(context) => self.matching.give_up(context),
            Event::Threaded => self.replay.excuse(rank),
            Event::Access(access) => {
                self.accesses.add(rank, access, &own.origins[access.origin as usize])
            }
            Event::Flush { window, target } => self.accesses.flush(rank, window, target),
            Event::EndFence { window, fence, members } => {
                self.accesses.end_fence(window, fence, members)
            }
        }
    }

    fn post(&mut self, rank: usize, slot: Slot, post: Post, blocks: bool) {
        let Rank { origins, slots, .. } = &mut self.ranks[rank];
        let origin = origins[post.origin as usize].clone();
        let operation = Operation::new(rank, post, origin, self.replay.position(rank));
        self.matching.post(&operation, blocks);
        if blocks {
            self.replay.wait(&operation);
        }
        if slots.len() <= slot as usize {
            slots.resize(slot as usize + 1, None);
        }
        slots[slot as usize] = Some(operation);
    }

    fn is_read(&self, status: &Status) -> bool {
        self.ranks.get(status.rank).is_some_and(|own| status.logged == Some(own.segments))
    }

    /// For each rank whose status was taken where its log ends.
    pub fn awaited(&self, ranks: &[Status]) -> BTreeMap<usize, Vec<Awaited>> {
        let awaited = |status: &Status| {
            let slots = status.inside.iter().flat_map(|inside| &inside.awaits);
            let operations =
                Vec::from_iter(slots.filter_map(|slot| self.ranks[status.rank].at(*slot)));
            let one_is_enough = status.inside.iter().any(|inside| inside.awaits_any);
            (status.rank, self.matching.awaited(&operations, one_is_enough))
        };
        ranks.iter().filter(|status| self.is_read(status)).map(awaited).collect()
    }

    /// The mismatch that explains why this rank's library has found a message too long.
    pub fn truncation_on(&self, receiver: usize) -> Option<&Remark> {
        self.matching.too_long_for(receiver)
    }

    pub fn pardon(&mut self, remark: Option<Remark>) {
        self.pardoned.extend(remark);
    }

    pub fn remarks(&self, ranks: &[Status]) -> Vec<Remark> {
        let is_over = |rank: usize| {
            let status = ranks.iter().find(|status| status.rank == rank);
            status.is_some_and(|it| {
                it.logged.is_some_and(|segments| segments <= self.ranks[rank].segments)
                    && matches!(it.stage, Stage::Finalizing | Stage::Finalized)
            })
        };
        let over = Vec::from_iter((0..self.ranks.len()).map(is_over));
        let unreceived = self.matching.never_received(|rank| over[rank]);
        let others =
            self.matching.misfits().chain(self.replay.remarks()).chain(self.accesses.remarks());
        others.chain(&self.pardoned).cloned().chain(unreceived).collect()
    }

    pub fn buffers(&self) -> impl Iterator<Item = (usize, &BufferUse)> {
        let ranks = self.ranks.iter().enumerate();
        ranks.flat_map(|(rank, own)| own.buffers.iter().map(move |buffer| (rank, buffer)))
    }

    pub fn messages(&self) -> u64 {
        self.matching.messages
    }

    pub fn disordered(&self) -> usize {
        self.matching.disordered.len()
    }
}
