//! The buffers of a call: how much each holds for each peer, and whether they can be right.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::abi::{self, ABI, Handle};
use crate::claim::{Checked, require};
use crate::datatype::{self, Datatype};
use crate::entry::Invocation;
use crate::signature::Signature;

/// No process has memory here. `MPI_BOTTOM` is null too, but comes with absolute addresses.
const NULL_PAGE: Range<i64> = 0..4096;

/// A count of a datatype.
#[derive(Clone, Default)]
pub struct Amount {
    pub count: u64,
    /// Libraries let it be null when the count is zero.
    pub datatype: Option<Arc<Datatype>>,
}

impl Amount {
    pub fn new(role: &str, count: i64, datatype: Handle) -> Checked<Self> {
        require!(count >= 0, "the {role}count is {count}");
        let is_null = datatype == 0 || datatype == ABI.datatype_null;
        require!(!is_null || count == 0, "the {role}datatype is MPI_DATATYPE_NULL");
        Ok(Amount { count: count as u64, datatype: (!is_null).then(|| datatype::of(datatype)) })
    }

    pub fn signature(&self) -> Signature {
        self.datatype
            .as_ref()
            .map_or(Signature::default(), |datatype| datatype.signature.times(self.count))
    }

    /// Bytes that `copies` of it certainly touch, if it starts at `address`.
    pub fn span(&self, role: &str, address: usize, copies: usize) -> Checked<Range<i64>> {
        let bytes = (self.signature().bytes as i64).wrapping_mul(copies as i64);
        let Some(datatype) = self.datatype.as_ref().filter(|_| bytes > 0) else { return Ok(0..0) };
        require!(address != ABI.in_place, "the {role}buffer cannot be MPI_IN_PLACE here");
        let count = (self.count as i64).wrapping_mul(copies as i64);
        let run = datatype.layout.run_of(count, address as i64);
        require!(run.is_empty() || !NULL_PAGE.contains(&run.start), "the {role}buffer is null");
        Ok(run)
    }
}

impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} x {}",
            self.count,
            self.datatype.as_ref().map_or("MPI_DATATYPE_NULL", |known| &known.name)
        )
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// An address, a count and a datatype.
    Uniform,
    /// An address, arrays of counts and displacements, and a datatype.
    Varied,
    /// The same with an array of datatypes, and displacements in bytes.
    Typed,
}

impl Shape {
    pub fn arguments(self) -> usize {
        if self == Shape::Uniform { 3 } else { 4 }
    }
}

/// Arguments that describe a buffer. Nothing is read until it is known to matter on this rank.
pub struct Unread<'a> {
    pub call: &'a Invocation,
    pub first: usize,
    pub shape: Shape,
    /// "send ", "receive " or nothing, for messages.
    pub role: &'static str,
    pub has_wide_displacements: bool,
}

pub struct Buffer {
    /// One for each block, or one for all.
    pub amounts: Vec<Amount>,
    pub spans: Vec<Range<i64>>,
}

impl Buffer {
    pub fn amount(&self, block: usize) -> &Amount {
        self.amounts.get(block).unwrap_or_else(|| &self.amounts[0])
    }
}

impl Unread<'_> {
    pub fn is_in_place(&self) -> bool {
        self.call.arguments[self.first] == ABI.in_place
    }

    /// `is_used` is false for the blocks of neighbours that do not exist.
    pub fn read(&self, blocks: usize, is_used: impl Fn(usize) -> bool) -> Checked<Buffer> {
        let Unread { call, first, shape, role, has_wide_displacements } = *self;
        let [address, counts, displacements, types] =
            std::array::from_fn(|index| call.arguments[first + index]);
        if shape == Shape::Uniform {
            let amount = Amount::new(role, call.count(first + 1), call.handle(first + 2))?;
            // Only an unbroken run of blocks is certainly touched.
            let run = (0..blocks).take_while(|block| is_used(*block)).count();
            return Ok(Buffer {
                spans: vec![amount.span(role, address, run)?],
                amounts: vec![amount],
            });
        }
        let has_arrays =
            counts != 0 && displacements != 0 && (shape == Shape::Varied || types != 0);
        require!(
            has_arrays || blocks == 0,
            "an array of {role}counts, displacements or datatypes is null"
        );
        let mut buffer =
            Buffer { amounts: Vec::with_capacity(blocks), spans: Vec::with_capacity(blocks) };
        for block in 0..blocks {
            let count =
                if is_used(block) { integer(counts, block, call.function.is_large) } else { 0 };
            let amount = match shape {
                Shape::Typed if count == 0 => Amount::default(),
                Shape::Typed => Amount::new(role, count, ABI.read_handle(types, block))?,
                _ => Amount::new(role, count, ABI.handle(types))?,
            };
            let unit = amount
                .datatype
                .as_ref()
                .filter(|_| shape == Shape::Varied)
                .map_or(1, |known| known.layout.extent);
            let offset = integer(displacements, block, has_wide_displacements).wrapping_mul(unit);
            buffer.spans.push(amount.span(
                role,
                address.wrapping_add_signed(offset as isize),
                1,
            )?);
            buffer.amounts.push(amount);
        }
        Ok(buffer)
    }
}

pub fn integer(array: usize, index: usize, is_wide: bool) -> i64 {
    if is_wide { abi::read(array, index) } else { abi::read::<i32>(array, index).into() }
}

pub fn require_apart(sent: &mut [Range<i64>], received: &mut [Range<i64>]) -> Checked {
    sent.sort_unstable_by_key(|span| span.start);
    received.sort_unstable_by_key(|span| span.start);
    let mut received = received.iter().filter(|span| !span.is_empty()).peekable();
    for span in sent.iter().filter(|span| !span.is_empty()) {
        while received.next_if(|other| other.end <= span.start).is_some() {}
        let overlaps = received.peek().is_some_and(|other| other.start < span.end);
        require!(!overlaps, "the send and receive buffers overlap; that needs MPI_IN_PLACE");
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn interleaved_blocks_are_apart_and_one_shared_byte_is_not() {
        let received = || [30..40, 0..0, 10..20];
        assert!(super::require_apart(&mut [20..30, 0..10, 15..15], &mut received()).is_ok());
        assert!(super::require_apart(&mut [20..31, 0..10], &mut received()).is_err());
    }
}
