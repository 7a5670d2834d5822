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
}

impl Kind {
    pub fn is_warning(self) -> bool {
        matches!(self, Kind::NeedsBuffering | Kind::Leak | Kind::FreedEarly | Kind::EarlyReceive)
    }

    /// After any of the others the ranks are out of step, so there is no run left to save.
    pub fn can_be_allowed(self) -> bool {
        use Kind::*;
        !matches!(self, DifferentCall | DifferentArgument | Skipped | Order | Hang | Deadlock)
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
