//! What a rank has sent, received and accessed. The supervisor matches it with the other ranks'.
//!
//! A rank writes its log in numbered segments, and the supervisor removes each once it has read it.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{Elements, Site};

/// A rank that is this many segments ahead of the supervisor waits for it.
pub const MOST_UNREAD_SEGMENTS: u64 = 32;
/// Stands for `MPI_ANY_SOURCE` and `MPI_ANY_TAG`.
pub const ANY: i32 = -1;

/// Where a rank keeps an operation for as long as it lasts. The next one there replaces it.
pub type Slot = u32;
/// An index into all the [`Origin`]s that the rank has logged.
pub type OriginId = u32;

pub fn segment_name(identity: u64, number: u64) -> String {
    format!("{identity:x}-{number}.log")
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Segment {
    pub origins: Vec<Origin>,
    pub buffers: Vec<BufferUse>,
    pub events: Vec<Event>,
}

/// What the calls from one line have in common.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Origin {
    pub function: String,
    pub site: Option<Site>,
    /// The name of the communicator or window.
    pub context: String,
    pub members: Vec<RangeInclusive<usize>>,
    pub elements: Elements,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Event {
    /// The operation begins.
    Post(Slot, Post),
    /// The same, and the rank goes on only once it is complete.
    Block(Slot, Post),
    /// The rank has waited for the operation, and for it in particular.
    Waited(Slot),
    /// A receive with a wildcard has matched this source and tag.
    Matched(Slot, i32, i32),
    /// A message that was probed for is received, with room for this many bytes.
    Fill(Slot, OriginId, u64),
    /// A receive has been cancelled.
    Withdraw(Slot),
    /// The rank has come to a blocking collective, with this many members.
    Collective {
        context: u64,
        number: u64,
        members: u32,
    },
    /// The log does not show how the messages on this context match.
    Disorder(u64),
    /// Several threads communicate, so one that waits does not hold up the rank.
    Threaded,
    Access(Access),
    /// The rank's accesses to this target, or to any, are complete.
    Flush {
        window: u64,
        target: i32,
    },
    /// The rank has ended the epoch that began with this fence.
    EndFence {
        window: u64,
        fence: u64,
        members: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Post {
    pub direction: Direction,
    pub context: u64,
    /// A rank of `MPI_COMM_WORLD`, or [`ANY`].
    pub peer: i32,
    pub tag: i32,
    pub origin: OriginId,
    pub bytes: u64,
    /// Partitioned transfers match only each other, and need equal sizes.
    pub is_partitioned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Direction {
    /// The library may buffer it, or wait for the receive.
    Send,
    SynchronousSend,
    BufferedSend,
    Receive,
    /// Takes a message, to be received later.
    MatchedProbe,
    /// Takes none.
    Probe,
}

impl Direction {
    pub fn sends(self) -> bool {
        matches!(self, Direction::Send | Direction::SynchronousSend | Direction::BufferedSend)
    }
}

impl Post {
    pub fn has_wildcard(&self) -> bool {
        self.peer == ANY || self.tag == ANY
    }
}

/// Bytes of a target's window that a one-sided call certainly touches.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Access {
    pub window: u64,
    /// The fence that began the epoch, counting from one, or zero in an epoch of another kind.
    pub fence: u64,
    pub target: i32,
    pub origin: OriginId,
    pub effect: Effect,
    pub start: i64,
    pub end: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Read,
    Write,
    AtomicRead,
    AtomicUpdate,
}

/// A buffer in a variable, whose size and type only the program's files can tell.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BufferUse {
    pub function: String,
    /// The call, with its arguments.
    pub did: String,
    pub site: Option<Site>,
    pub parameter: String,
    /// Of the first byte that the call certainly touches.
    pub address: Address,
    pub reach: Reach,
    pub elements: Elements,
    pub bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Address {
    /// In a file's own addresses.
    Static { file: String, address: u64 },
    /// In the frame that is at this instruction, by each register that may be its base.
    Stack { frame: Site, from_cfa: i64, from_sp: i64, from_fp: i64 },
}

/// How far a buffer stretches, from a byte that it certainly touches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub whole: Range<i64>,
    /// Its first element, if the datatype's displacements may lead to other variables.
    pub first: Option<Range<i64>>,
}

impl Reach {
    /// Whether it certainly leaves the object of `size` bytes in which it starts, at `offset`.
    pub fn overruns(&self, offset: i64, size: i64) -> bool {
        let fits = |part: &Range<i64>| {
            offset.saturating_add(part.start) >= 0 && offset.saturating_add(part.end) <= size
        };
        !fits(&self.whole) && self.first.as_ref().is_none_or(fits)
    }

    /// Completes "`buf` is ...".
    pub fn complaint(&self, offset: i64, size: i64, object: &str) -> String {
        let (start, end) = (offset + self.whole.start, offset.saturating_add(self.whole.end));
        match start {
            0 => format!("{object} of {size} bytes, and the call needs {end}"),
            _ => format!("in {object} of {size} bytes, and the call needs bytes {start} to {end}"),
        }
    }
}
