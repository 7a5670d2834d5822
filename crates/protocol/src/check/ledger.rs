//! The one count of what was seen and what was judged, and why a check may have to be given up.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    Collective,
    /// It is counted where it is sent.
    Message,
    Access,
    /// Any other, such as a receive.
    Call,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Gap {
    Unfollowed,
    BeforeMeeting,
    AfterFinalize,
    Interrupting,
    OpaqueDatatype,
    LongSignature,
    Undecided,
    Withdrawn,
}

impl Gap {
    /// Whether the call is missing from the rank's log, and not only one of its checks.
    pub fn loses_the_call(self) -> bool {
        matches!(
            self,
            Gap::Unfollowed | Gap::BeforeMeeting | Gap::AfterFinalize | Gap::Interrupting
        )
    }

    /// Completes "... not judged, because".
    pub fn cause(self) -> &'static str {
        match self {
            Gap::Unfollowed => {
                "the communicator reaches a process outside the check, or comes from a call that the \
                 checker does not know"
            }
            Gap::BeforeMeeting => "no communicator of all processes had been made yet",
            Gap::AfterFinalize => "MPI_Finalize had been called, or every session had ended",
            Gap::Interrupting => "a signal handler called MPI in the middle of another call",
            Gap::OpaqueDatatype => "the library does not say how a datatype is laid out",
            Gap::LongSignature => "a type signature is too irregular to compare a part of",
            Gap::Undecided => "several receives could have taken each, and only some of them fit",
            Gap::Withdrawn => "an operation that had seemed matched failed or was cancelled",
        }
    }
}

/// A check that was given up, so many times at one place.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GivenUp {
    pub gap: Gap,
    pub subject: Subject,
    pub count: u64,
    pub function: String,
    pub site: Option<super::Site>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub seen: u64,
    pub judged: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Ledger {
    pub collectives: Tally,
    pub messages: Tally,
    pub accesses: Tally,
}

impl Ledger {
    pub fn of(&mut self, subject: Subject) -> Option<&mut Tally> {
        match subject {
            Subject::Collective => Some(&mut self.collectives),
            Subject::Message => Some(&mut self.messages),
            Subject::Access => Some(&mut self.accesses),
            Subject::Call => None,
        }
    }
}
