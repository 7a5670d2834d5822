//! The memory that a call touches through one of its buffers.

use std::ops::Range;

use misfire_functions::Role;
use misfire_protocol::check::log::Reach;
use misfire_protocol::check::{Elements, Kind};

use crate::interpose::argument::Argument;
use crate::interpose::memory::Home;
use crate::model::elements::UNTYPED;
use crate::model::validity::{Checked, Fault, require};

#[derive(Clone)]
pub struct Span {
    /// Of the buffer among the call's arguments.
    pub position: usize,
    /// Bytes that are certainly touched. There may be others.
    pub run: Range<i64>,
    /// From the start of the run.
    pub reach: Reach,
    pub elements: &'static Elements,
    pub bytes: u64,
    pub writes: bool,
    /// Unknown until it has been measured.
    pub home: Home,
}

impl Span {
    /// So many bytes of anything.
    pub fn raw(buffer: Argument, bytes: i64) -> Self {
        let start = buffer.address() as i64;
        Span {
            position: buffer.position(),
            run: start..start.wrapping_add(bytes),
            reach: Reach { whole: 0..bytes, first: None },
            elements: &UNTYPED,
            bytes: bytes as u64,
            writes: buffer.role() == Role::ReceiveBuffer,
            home: Home::Unknown,
        }
    }

    pub fn written(self, writes: bool) -> Self {
        Span { writes, ..self }
    }

    /// The offset in its heap block and the block's size, if it leaves that block.
    pub fn overrun(&self) -> Option<(i64, i64)> {
        let Home::Heap(block) = &self.home else { return None };
        let (offset, size) = (self.run.start - block.start as i64, block.len() as i64);
        self.reach.overruns(offset, size).then_some((offset, size))
    }
}

/// The first two of which one is written, and which share a byte.
fn clash(spans: &[Span], counts: impl Fn(&Span, &Span) -> bool) -> Option<[&Span; 2]> {
    let mut sorted = Vec::from_iter(spans.iter().filter(|span| !span.run.is_empty()));
    sorted.sort_unstable_by_key(|span| span.run.start);
    // Of those that are read and of those that are written, the one that ends last.
    let mut furthest: [Option<&Span>; 2] = [None; 2];
    for span in sorted {
        let clashes = |other: &&Span| other.run.end > span.run.start && counts(other, span);
        if let Some(other) = furthest.into_iter().flatten().find(clashes) {
            return Some([other, span]);
        }
        let own = &mut furthest[usize::from(span.writes)];
        *own = own.filter(|other| other.run.end >= span.run.end).or(Some(span));
    }
    None
}

/// `hint` is what to do about a buffer that is given twice.
pub fn require_apart(spans: &[Span], hint: &str) -> Checked {
    let Some([first, second]) = clash(spans, |a, b| a.writes != b.writes) else { return Ok(()) };
    require!(first.run.start != second.run.start, "the send and receive buffers overlap; {hint}");
    Err("the send and receive buffers overlap, so one may be too small for its count".into())
}

pub fn require_written_once(spans: &[Span]) -> Checked {
    let fault = |_| Fault::new(Kind::BufferOverlap, "has two blocks of its receive buffer overlap");
    clash(spans, |a, b| a.writes && b.writes).map(fault).map_or(Ok(()), Err)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spans(read: &[Range<i64>], written: &[Range<i64>]) -> Vec<Span> {
        let span = |run: &Range<i64>, writes| Span {
            position: 0,
            run: run.clone(),
            reach: Reach::default(),
            elements: &UNTYPED,
            bytes: 0,
            writes,
            home: Home::Unknown,
        };
        let read = read.iter().map(|run| span(run, false));
        read.chain(written.iter().map(|run| span(run, true))).collect()
    }

    #[test]
    fn interleaved_blocks_are_apart_and_one_shared_byte_is_not() {
        let written = [30..40, 0..0, 10..20];
        assert!(require_apart(&spans(&[20..30, 0..10, 15..15, 2..4], &written), "").is_ok());
        assert!(require_apart(&spans(&[20..31, 22..23, 0..10], &written), "").is_err());
        assert!(require_written_once(&spans(&[0..9, 0..9], &written)).is_ok());
        assert!(require_written_once(&spans(&[], &[0..9, 8..12])).is_err());
    }

    #[test]
    fn only_a_buffer_that_is_given_twice_gets_the_hint() {
        let reason = |start| require_apart(&spans(&[0..8, 0..0], &[start..9, 0..0]), "hint");
        assert!(reason(0).is_err_and(|fault| fault.reason.ends_with("hint")));
        assert!(reason(4).is_err_and(|fault| fault.reason.contains("too small")));
    }
}
