//! Calls that are wrong whatever the other ranks do.

use misfire_protocol::check::Kind;

use crate::interpose::site::Place;

pub type Checked<T = ()> = Result<T, Fault>;

#[derive(Clone)]
pub struct Fault {
    pub kind: Kind,
    /// For an invalid argument a clause of its own. Any other follows the function's name.
    pub reason: String,
    /// Earlier calls that have a part in it.
    pub others: Vec<(String, Place)>,
}

impl Fault {
    pub fn new(kind: Kind, reason: impl Into<String>) -> Self {
        Fault { kind, reason: reason.into(), others: Vec::new() }
    }

    pub fn after(mut self, did: impl Into<String>, place: Place) -> Self {
        self.others.push((did.into(), place));
        self
    }
}

impl<T: Into<String>> From<T> for Fault {
    fn from(reason: T) -> Self {
        Fault::new(Kind::InvalidArgument, reason)
    }
}

macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err(format!($($message)+).into());
        }
    };
}
pub(crate) use require;
