//! The few bytes by which ranks compare their calls.

use crate::base::hash::mix;
use crate::model::signature::Signature;

/// A value that a rank may leave open, as zero.
type Slot = u32;

/// Of the two sets of slots, an intercommunicator uses one for each group.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Digest {
    /// The function, and the arguments that every rank has to give alike.
    pub call: u64,
    /// An argument that only some ranks know.
    choice: [Slot; 2],
    /// The length and the pattern of the data that a group sends.
    data: [[Slot; 2]; 2],
    /// Not compared: the largest is kept.
    pub token: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conflict {
    Call,
    Choice,
    Data,
}

impl Digest {
    pub fn choose(&mut self, side: usize, value: u64) {
        self.choice[side] = slot(value);
    }

    pub fn has_chosen(&self, side: usize, value: u64) -> bool {
        self.choice[side] == slot(value)
    }

    pub fn carry(&mut self, side: usize, signature: Signature) {
        let pattern = if signature.is_untyped { 0 } else { slot(signature.pattern) };
        self.data[side] = [slot(signature.bytes), pattern];
    }

    /// Fills the open slots from `other`, unless the two contradict each other.
    pub fn merge(&mut self, other: &Digest) -> Result<(), Conflict> {
        let fill = |own: &mut [Slot], other: &[Slot]| {
            own.iter_mut().zip(other).all(|(own, other)| {
                *own = if *own == 0 { *other } else { *own };
                *other == 0 || own == other
            })
        };
        self.token = self.token.max(other.token);
        match () {
            () if self.call != other.call => Err(Conflict::Call),
            () if !fill(&mut self.choice, &other.choice) => Err(Conflict::Choice),
            () if !fill(self.data.as_flattened_mut(), other.data.as_flattened()) => {
                Err(Conflict::Data)
            }
            () => Ok(()),
        }
    }
}

fn slot(value: u64) -> Slot {
    ((mix(0, value) >> 32) as Slot).max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn carrying(name: &str, count: u64) -> Digest {
        let mut digest = Digest::default();
        digest
            .carry(0, Signature::basic(name, if name == "MPI_BYTE" { 1 } else { 4 }).times(count));
        digest
    }

    #[test]
    fn a_rank_that_leaves_a_slot_open_hides_no_conflict_between_two_others() {
        for mut open in [Digest::default(), carrying("MPI_BYTE", 8)] {
            assert_eq!(open.merge(&carrying("MPI_INT", 2)), Ok(()));
            assert_eq!(open.merge(&carrying("MPI_FLOAT", 2)), Err(Conflict::Data));
        }
    }

    #[test]
    fn sending_nothing_is_not_leaving_the_amount_open() {
        assert_eq!(carrying("MPI_INT", 0).merge(&carrying("MPI_FLOAT", 0)), Ok(()));
        assert_eq!(carrying("MPI_INT", 0).merge(&carrying("MPI_INT", 1)), Err(Conflict::Data));
    }
}
