//! The kinds of mistake that the checker tells apart.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    InvalidArgument,
    DifferentCall,
    DifferentArgument,
    TypeSignature,
    Skipped,
    NeverCompleted,
    Order,
    Hang,
    Deadlock,
    Truncation,
    NeverReceived,
    BufferChanged,
    BufferOverlap,
    BufferOverrun,
    BufferType,
    Epoch,
    OutsideWindow,
    ConflictingAccess,
    ThreadLevel,
    ConcurrentCollectives,
    NotPortable,
    NeedsBuffering,
    Leak,
    FreedEarly,
    EarlyReceive,
    /// The call breaks no rule, and the library refuses it.
    LibraryRefusal,
    /// The library has returned the error, and the program goes on.
    HandledError,
    /// No mistake, but a check that had to be given up.
    Incomplete,
}

impl Kind {
    pub fn is_warning(self) -> bool {
        use Kind::*;
        matches!(self, NeedsBuffering | Leak | FreedEarly | EarlyReceive | HandledError)
    }

    /// After any of the others the ranks are out of step, so there is no run left to save.
    pub fn can_be_allowed(self) -> bool {
        use Kind::*;
        !matches!(self, DifferentCall | Skipped | Order | Hang | Deadlock)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Kind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Kind::deserialize(name.into_deserializer())
    }
}
