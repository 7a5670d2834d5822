//! Carries digests between ranks, on one private copy of `MPI_COMM_WORLD` or through the rings.
//!
//! Every call here returns at once. Polling also moves the program's own messages along.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;
use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use misfire_protocol::check::Problem;
use rustc_hash::FxHashMap;

use crate::agree::rings::{Rings, WORDS};
use crate::base::Brief;
use crate::interpose::abi::{ABI, Handle, Status};
use crate::interpose::pmpi;
use crate::model::digest::{Conflict, Digest};
use crate::model::record::Record;

const TAG: c_int = 0;
/// A few microseconds' worth. After that, the library has to be given its turn.
const LOOKS_AT_RING: u32 = 100;
const BYTES: c_int = size_of::<Message>() as c_int;

/// A hash of the context, the collective's number, the sender and the message's purpose.
pub type Key = u64;

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Message {
    key: Key,
    digest: Digest,
}

impl Message {
    fn words(self) -> [u64; WORDS] {
        // SAFETY: both are integers with no padding.
        unsafe { std::mem::transmute(self) }
    }

    fn of(words: [u64; WORDS]) -> Self {
        // SAFETY: as above.
        unsafe { std::mem::transmute(words) }
    }
}

/// A digest that is compared whenever it arrives.
pub struct Expectation {
    pub record: Arc<Record>,
    pub digest: Digest,
    /// The sender's rank in the world, if the digest is about its data for this rank alone.
    pub peer: Option<usize>,
}

pub struct Post {
    comm: Handle,
    rank: c_int,
    rings: Option<Rings>,
    inbox: Box<Message>,
    receiving: Option<Handle>,
    outbox: Box<Message>,
    sending: VecDeque<(Handle, Box<Message>)>,
    early: FxHashMap<Key, VecDeque<Digest>>,
    expected: FxHashMap<Key, VecDeque<Expectation>>,
    conflict: Option<(Arc<Record>, Problem)>,
}

static POST: Brief<Option<Post>> = Brief::new(None);

pub fn open(comm: Handle, rank: c_int, rings: Option<Rings>) {
    *POST.lock() = Some(Post {
        comm,
        rank,
        rings,
        inbox: Box::default(),
        receiving: None,
        outbox: Box::default(),
        sending: VecDeque::new(),
        early: FxHashMap::default(),
        expected: FxHashMap::default(),
        conflict: None,
    });
}

/// Also gives the call whose digest turned out to contradict what was expected, if any did.
pub fn with<T>(work: impl FnOnce(&mut Post) -> T) -> (T, Option<(Arc<Record>, Problem)>) {
    let mut post = POST.lock();
    let post = post.as_mut().expect("MPI is initialised");
    (work(post), post.conflict.take())
}

pub fn problem(record: &Record, conflict: Conflict, peer: Option<usize>) -> Problem {
    match (conflict, peer) {
        (Conflict::Call, _) => Problem::OtherCall,
        (Conflict::Choice, _) => Problem::Disagreement(record.claim.choice.to_owned()),
        (Conflict::Data, None) => Problem::Disagreement("type signature".to_owned()),
        (Conflict::Data, Some(peer)) => Problem::FromPeer(peer),
    }
}

/// Polls on behalf of a rank that has a finding already.
pub fn keep_moving() {
    POST.lock().iter_mut().for_each(Post::poll);
}

pub fn close() {
    let Some(mut post) = POST.lock().take() else { return };
    if let Some(mut request) = post.receiving {
        pmpi::Cancel(&mut request);
        pmpi::Wait(&mut request, &mut Status::default());
    }
    for (request, _) in &mut post.sending {
        pmpi::Wait(request, &mut Status::default());
    }
    pmpi::Comm_free(&mut post.comm);
}

impl Post {
    /// Whether it could be sent through a ring.
    #[inline]
    pub fn send_nearby(&mut self, world_rank: c_int, key: Key, digest: Digest) -> bool {
        let words = Message { key, digest }.words();
        self.rings.as_mut().is_some_and(|rings| rings.send(world_rank as usize, words))
    }

    /// The digest with this key, if it comes soon through the ring from that rank.
    #[inline]
    pub fn take_nearby(&mut self, world_rank: c_int, key: Key) -> Option<Digest> {
        for _ in 0..if self.early.contains_key(&key) { 0 } else { LOOKS_AT_RING } {
            match self.rings.as_mut()?.receive(world_rank as usize).map(Message::of) {
                Some(message) if message.key == key => return Some(message.digest),
                Some(message) => self.deliver(message),
                None => std::hint::spin_loop(),
            }
        }
        None
    }

    pub fn send(&mut self, world_rank: c_int, key: Key, digest: Digest) {
        if world_rank == self.rank {
            return self.deliver(Message { key, digest });
        }
        *self.outbox = Message { key, digest };
        let (outbox, mut request) =
            ((&raw mut *self.outbox).expose_provenance(), Handle::default());
        // SAFETY: the box is kept, in `sending` if need be, until the request completes.
        unsafe { pmpi::Isend(outbox, BYTES, ABI.byte, world_rank, TAG, self.comm, &mut request) };
        if !is_complete(&mut request) {
            self.sending.push_back((request, std::mem::take(&mut self.outbox)));
        }
        while self.sending.front_mut().is_some_and(|(request, _)| is_complete(request)) {
            self.sending.pop_front();
        }
    }

    pub fn expect(&mut self, key: Key, expectation: Expectation) {
        expectation.record.awaited.fetch_add(1, Relaxed);
        match pop(&mut self.early, key) {
            Some(digest) => self.compare(expectation, &digest),
            None => self.expected.entry(key).or_default().push_back(expectation),
        }
    }

    /// The digest with this key, if it has come.
    pub fn take(&mut self, key: Key) -> Option<Digest> {
        if !self.early.is_empty()
            && let Some(digest) = pop(&mut self.early, key)
        {
            return Some(digest);
        }
        while let Some(message) = self.receive() {
            if message.key == key {
                return Some(message.digest);
            }
            self.deliver(message);
        }
        None
    }

    pub fn poll(&mut self) {
        while let Some(message) = self.receive() {
            self.deliver(message);
        }
    }

    /// A nonblocking collective that the rank before this one has not been heard to start.
    pub fn any_unverified(&self) -> Option<Arc<Record>> {
        self.expected.values().flatten().map(|expectation| expectation.record.clone()).next()
    }

    fn receive(&mut self) -> Option<Message> {
        let nearby = |rings: &mut Rings| (0..rings.size()).find_map(|rank| rings.receive(rank));
        if let Some(words) = self.rings.as_mut().and_then(nearby) {
            return Some(Message::of(words));
        }
        let request = self.receiving.get_or_insert_with(|| {
            let (inbox, mut request) =
                ((&raw mut *self.inbox).expose_provenance(), Handle::default());
            // SAFETY: the box lives until `close` has completed the request.
            unsafe {
                pmpi::Irecv(inbox, BYTES, ABI.byte, ABI.any_source, TAG, self.comm, &mut request)
            };
            request
        });
        is_complete(request).then(|| {
            self.receiving = None;
            *self.inbox
        })
    }

    fn deliver(&mut self, Message { key, digest }: Message) {
        match pop(&mut self.expected, key) {
            Some(expectation) => self.compare(expectation, &digest),
            None => self.early.entry(key).or_default().push_back(digest),
        }
    }

    fn compare(&mut self, Expectation { record, mut digest, peer }: Expectation, other: &Digest) {
        match digest.merge(other) {
            Ok(()) => drop(record.awaited.fetch_sub(1, Relaxed)),
            Err(conflict) => {
                let problem = problem(&record, conflict, peer);
                self.conflict.get_or_insert((record, problem));
            }
        }
    }
}

fn pop<T>(queues: &mut FxHashMap<Key, VecDeque<T>>, key: Key) -> Option<T> {
    let Entry::Occupied(mut queue) = queues.entry(key) else { return None };
    if queue.get().len() == 1 { queue.remove().pop_front() } else { queue.get_mut().pop_front() }
}

fn is_complete(request: &mut Handle) -> bool {
    let mut flag: c_int = 0;
    pmpi::Test(request, &mut flag, &mut Status::default());
    flag != 0
}
