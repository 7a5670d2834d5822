//! Pairs sends with receives. Messages with one envelope do not overtake each other, so the *n*th
//! receive to take that envelope has the *n*th send.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use misfire_protocol::check::log::{ANY, Direction, Origin, Post};
use misfire_protocol::check::{Elements, Kind, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::operation::{Fate, Operation};
use crate::remark::{Deed, Remark};

const EMPTY_CHANNELS_KEPT: usize = 4096;
/// With more receives behind one that is not decided, the communicator is given up.
const MOST_HELD_BACK: usize = 1 << 18;
const NEAR_MISSES_SHOWN: usize = 3;

/// A context, a receiver, and whether transfers are partitioned.
type Address = (u64, usize, bool);
type Queue = VecDeque<Rc<Operation>>;

/// An operation that a rank waits for.
pub struct Awaited {
    pub function: String,
    pub what: String,
    pub site: Option<Site>,
    pub context: String,
    pub direction: Direction,
    pub bytes: u64,
    /// One of these has to begin the other end. There are none if that may have been done.
    pub peers: Vec<usize>,
    /// Messages that wait for the same rank, and do not fit.
    pub near_misses: Vec<Deed>,
}

#[derive(Default)]
struct Mailbox {
    /// By source and tag: the sends that lack a receive, or else the receives that lack a send.
    channels: FxHashMap<(i32, i32), Queue>,
    /// Receives that are undecided, or come after one that might take their message.
    held_back: Queue,
}

#[derive(Default)]
pub struct Matching {
    mailboxes: FxHashMap<Address, Mailbox>,
    /// Those with a receive that has been decided since they were last gone through.
    stirred: FxHashSet<Address>,
    pub disordered: FxHashSet<u64>,
    pub messages: u64,
    /// Each also with whether the message is too long.
    misfits: BTreeMap<[(usize, u32); 2], (Remark, bool)>,
    channels_made: usize,
    purge_at: usize,
}

fn address(operation: &Operation) -> Address {
    let Post { direction, context, peer, is_partitioned, .. } = operation.post;
    (context, if direction.sends() { peer as usize } else { operation.rank }, is_partitioned)
}

fn envelope(operation: &Operation) -> (i32, i32) {
    let (peer, tag) = operation.envelope.get();
    (if operation.post.direction.sends() { operation.rank as i32 } else { peer }, tag)
}

impl Mailbox {
    fn sends(&self) -> impl Iterator<Item = &Queue> {
        let has_sends = |queue: &&Queue| queue.front().is_some_and(|it| it.post.direction.sends());
        self.channels.values().filter(has_sends)
    }

    fn may_take(&self, send: &Operation) -> bool {
        self.held_back.iter().any(|it| it.fate.get() != Fate::Void && it.covers(envelope(send)))
    }
}

impl Matching {
    pub fn post(&mut self, operation: &Rc<Operation>, blocks: bool) {
        let Post { direction, context, .. } = operation.post;
        if !self.disordered.is_empty() && self.disordered.contains(&context) {
            return operation.fate.set(Fate::Void);
        } else if direction == Direction::Probe {
            return;
        } else if direction.sends() {
            return self.admit(operation);
        }
        let is_decided = blocks && !operation.post.has_wildcard();
        if is_decided {
            operation.fate.set(Fate::Unmatched);
        }
        let held_back = &mut self.mailboxes.entry(address(operation)).or_default().held_back;
        if is_decided && held_back.is_empty() {
            return self.admit(operation);
        }
        held_back.push_back(operation.clone());
        match held_back.len() {
            MOST_HELD_BACK.. => self.give_up(context),
            _ if is_decided => drop(self.stirred.insert(address(operation))),
            _ => {}
        }
    }

    /// It does nothing while there is a wildcard left.
    pub fn decide(&mut self, receive: &Operation, peer: i32, tag: i32) {
        if receive.fate.get() == Fate::Undecided && peer != ANY && tag != ANY {
            receive.envelope.set((peer, tag));
            receive.fate.set(Fate::Unmatched);
            self.stirred.insert(address(receive));
        }
    }

    pub fn withdraw(&mut self, receive: &Operation) {
        match receive.fate.replace(Fate::Void) {
            Fate::Undecided => drop(self.stirred.insert(address(receive))),
            _ => self.give_up(receive.post.context),
        }
    }

    pub fn give_up(&mut self, context: u64) {
        if self.disordered.insert(context) {
            for (_, mailbox) in self.mailboxes.extract_if(|address, _| address.0 == context) {
                let all = mailbox.channels.into_values().flatten().chain(mailbox.held_back);
                all.for_each(|operation| operation.fate.set(Fate::Void));
            }
        }
    }

    pub fn admit_decided(&mut self) {
        for address in std::mem::take(&mut self.stirred) {
            let Some(mailbox) = self.mailboxes.get_mut(&address) else { continue };
            let (mut ahead, mut ready) = (FxHashSet::default(), Vec::new());
            mailbox.held_back.retain(|receive| {
                let (peer, tag) = receive.envelope.get();
                let rivals = [(peer, tag), (ANY, tag), (peer, ANY), (ANY, ANY)];
                match receive.fate.get() {
                    Fate::Void => {}
                    Fate::Unmatched if !rivals.iter().any(|it| ahead.contains(it)) => {
                        ready.push(receive.clone())
                    }
                    _ => return ahead.insert((peer, tag)) | true,
                }
                false
            });
            ready.iter().for_each(|receive| self.admit(receive));
        }
        if self.channels_made > self.purge_at {
            self.mailboxes.retain(|_, Mailbox { channels, held_back }| {
                channels.retain(|_, queue| !queue.is_empty());
                channels.len() + held_back.len() > 0
            });
            self.channels_made = self.mailboxes.values().map(|it| it.channels.len()).sum();
            self.purge_at = 2 * self.channels_made + EMPTY_CHANNELS_KEPT;
        }
    }

    fn admit(&mut self, operation: &Rc<Operation>) {
        let channels = &mut self.mailboxes.entry(address(operation)).or_default().channels;
        let queue = channels.entry(envelope(operation)).or_insert_with(|| {
            self.channels_made += 1;
            Queue::new()
        });
        let sends = operation.post.direction.sends();
        let is_other_end = queue.front().is_some_and(|other| other.post.direction.sends() != sends);
        let Some(other) = is_other_end.then(|| queue.pop_front()).flatten() else {
            return queue.push_back(operation.clone());
        };
        let (send, receive) = if sends { (operation, &other) } else { (&other, operation) };
        send.fate.set(Fate::Met(receive.rank, receive.position));
        receive.fate.set(Fate::Met(send.rank, send.position));
        self.messages += 1;
        match (receive.post.direction, receive.other_half.get()) {
            (Direction::MatchedProbe, None) => drop(receive.other_half.set(send.clone())),
            (_, filled) => self.compare(send, filled.unwrap_or(receive)),
        }
    }

    pub fn fill(&mut self, probe: &Operation, origin: Rc<Origin>, room: u64) {
        let (peer, tag) = probe.envelope.get();
        let post = Post { direction: Direction::Receive, peer, tag, bytes: room, ..probe.post };
        let receive = Operation::new(probe.rank, post, origin, probe.position);
        match probe.other_half.get() {
            Some(send) => self.compare(send, &receive),
            None => drop(probe.other_half.set(receive)),
        }
    }

    fn compare(&mut self, send: &Operation, receive: &Operation) {
        let (bytes, room) = (send.post.bytes, receive.post.bytes);
        let misfit =
            Elements::misfit((&send.origin.elements, bytes), (&receive.origin.elements, room));
        // Only a partitioned transfer has to fill its receive.
        let is_short = send.post.is_partitioned && bytes < room;
        let Some(kind) = misfit.or(is_short.then_some(Kind::TypeSignature)) else { return };
        let (_, is_too_long) =
            self.misfits.entry([send.key(), receive.key()]).or_insert_with(|| {
                let (sent, expected) = (send.amount(), receive.amount());
                let summary = match kind {
                    Kind::Truncation => {
                        format!("a message of {sent} is too long for its receive of {expected}")
                    }
                    _ => format!(
                        "the type signatures do not match: {sent} is received as {expected}"
                    ),
                };
                let remark = Remark::new(kind, summary, vec![send.deed(), receive.deed()]);
                (Remark { communicator: Some(send.origin.context.clone()), ..remark }, false)
            });
        *is_too_long |= bytes > room;
    }

    pub fn misfits(&self) -> impl Iterator<Item = &Remark> {
        self.misfits.values().map(|(remark, _)| remark)
    }

    pub fn too_long_for(&self, receiver: usize) -> Option<&Remark> {
        let is_it = |(remark, is_too_long): &&(Remark, bool)| {
            *is_too_long && remark.deeds[1].rank == receiver
        };
        self.misfits.values().find(is_it).map(|(remark, _)| remark)
    }

    /// The messages to ranks that are over, which no receive of theirs could have taken.
    pub fn never_received(&self, is_over: impl Fn(usize) -> bool) -> Vec<Remark> {
        let mut by_line: BTreeMap<_, (&Operation, u64)> = BTreeMap::new();
        let is_closed = |&(&(_, receiver, is_partitioned), _): &(&Address, _)| {
            is_over(receiver) && !is_partitioned
        };
        for (_, mailbox) in self.mailboxes.iter().filter(is_closed) {
            let lost = mailbox
                .sends()
                .filter(|queue| is_over(queue[0].rank) && !mailbox.may_take(&queue[0]));
            for send in lost.flatten() {
                let (first, count) = by_line.entry(send.key()).or_insert((send, 0));
                *first = std::cmp::min_by_key(*first, send, |it| it.position);
                *count += 1;
            }
        }
        let remark = |(send, count): (&Operation, u64)| {
            let summary = format!("a message from {} is never received", send.origin.function);
            let remark = Remark::new(Kind::NeverReceived, summary, vec![send.deed()]);
            Remark { communicator: Some(send.origin.context.clone()), count: Some(count), ..remark }
        };
        by_line.into_values().map(remark).collect()
    }

    /// `operations` are those of one call.
    pub fn awaited(&self, operations: &[&Rc<Operation>], one_is_enough: bool) -> Vec<Awaited> {
        let is_open = |operation: &Operation| {
            matches!(operation.fate.get(), Fate::Undecided | Fate::Unmatched)
                && !self.disordered.contains(&operation.post.context)
        };
        let awaited = |operation: &&Rc<Operation>| {
            let Post { direction, peer, bytes, .. } = operation.post;
            let mailbox = self.mailboxes.get(&address(operation));
            let waiting = || mailbox.into_iter().flat_map(Mailbox::sends);
            let lacks_other_end = is_open(operation)
                && match direction {
                    Direction::BufferedSend => false,
                    _ if direction.sends() => !mailbox.is_some_and(|it| it.may_take(operation)),
                    _ => {
                        let fitting =
                            waiting().filter(|queue| operation.covers(envelope(&queue[0])));
                        let is_rival = |other: &&&Rc<Operation>| {
                            is_open(other)
                                && !other.post.direction.sends()
                                && address(other) == address(operation)
                                && operation.covers(envelope(other))
                        };
                        match fitting.map(Queue::len).sum() {
                            0 => true,
                            messages => {
                                !one_is_enough
                                    && operations.iter().filter(is_rival).count() > messages
                            }
                        }
                    }
                };
            let Origin { function, site, context, members, .. } = &*operation.origin;
            let peers = match peer {
                _ if !lacks_other_end => Vec::new(),
                ANY => members.iter().cloned().flatten().collect(),
                peer => vec![peer as usize],
            };
            let near_misses = match lacks_other_end && !direction.sends() {
                true => self.near_misses(operation),
                false => Vec::new(),
            };
            let (function, site, context) = (function.clone(), site.clone(), context.clone());
            Awaited {
                function,
                what: operation.what(),
                site,
                context,
                direction,
                bytes,
                peers,
                near_misses,
            }
        };
        operations.iter().map(awaited).collect()
    }

    fn near_misses(&self, receive: &Operation) -> Vec<Deed> {
        let own = self.mailboxes.iter().filter(|(address, _)| address.1 == receive.rank);
        let mut sends =
            Vec::from_iter(own.flat_map(|(_, mailbox)| mailbox.sends()).map(|queue| &queue[0]));
        sends.retain(|send| address(send) != address(receive) || !receive.covers(envelope(send)));
        sends.sort_by_key(|send| (send.rank as i32 != receive.post.peer, send.rank, send.position));
        let deed = |send: &&Rc<Operation>| {
            let elsewhere = (send.post.context != receive.post.context)
                .then(|| format!(" on {}", send.origin.context));
            Deed {
                did: format!("not received: {}{}", send.deed().did, elsewhere.unwrap_or_default()),
                ..send.deed()
            }
        };
        sends.iter().take(NEAR_MISSES_SHOWN).map(deed).collect()
    }
}
