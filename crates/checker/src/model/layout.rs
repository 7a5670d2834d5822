//! Bytes that a datatype certainly covers, worked out from how it was made.
//!
//! A library's bounds prove nothing: they count members of no size, and a type that repeats a block
//! can be as large as its extent and still have a gap.

use std::ops::Range;

/// `MPI_Type_get_envelope`'s, from `MPI_COMBINER_NAMED` on.
pub const COMBINERS: [Combiner; 20] = {
    use Combiner::*;
    [
        Named,
        Same,
        Contiguous,
        Vector(Unit::Extent),
        Vector(Unit::Byte),
        Vector(Unit::Byte),
        Indexed(Unit::Extent),
        Indexed(Unit::Byte),
        Indexed(Unit::Byte),
        Blocks(Unit::Extent),
        Indexed(Unit::Byte),
        Indexed(Unit::Byte),
        Array,
        Array,
        Named,
        Named,
        Named,
        Same,
        Blocks(Unit::Byte),
        Pair,
    ]
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Extent,
    Byte,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combiner {
    Named,
    /// A duplicate, or a resized type.
    Same,
    Contiguous,
    Vector(Unit),
    /// A struct too.
    Indexed(Unit),
    Blocks(Unit),
    /// A subarray or a distributed array.
    Array,
    /// From `MPI_Type_get_value_index`: predefined, though it has members.
    Pair,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Layout {
    /// An unbroken run of its bytes, or an empty one if none is known.
    pub run: Range<i64>,
    /// From a byte that it covers to past another. They are its first and last, where known.
    pub bounds: Range<i64>,
    /// Whether its displacements may lead from one variable to another.
    pub may_roam: bool,
    pub size: i64,
    pub extent: i64,
}

impl Layout {
    /// Whether any number of it leaves no gap.
    pub fn is_dense(&self) -> bool {
        self.run.end.wrapping_sub(self.run.start) == self.size && self.size == self.extent
    }

    /// The run in `count` of it, at `offset`.
    pub fn run_of(&self, count: i64, offset: i64) -> Range<i64> {
        let start = offset.wrapping_add(self.run.start);
        match count {
            ..=0 => 0..0,
            _ if self.is_dense() => start..start.wrapping_add(self.size.wrapping_mul(count)),
            _ => start..offset.wrapping_add(self.run.end),
        }
    }

    /// The bounds of `count` of it, at `offset`.
    pub fn bounds_of(&self, count: i64, offset: i64) -> Range<i64> {
        let Range { start, end } = self.bounds;
        let at = |offset: i64| offset.wrapping_add(start)..offset.wrapping_add(end);
        let last = offset.wrapping_add(self.extent.wrapping_mul(count.wrapping_sub(1)));
        hull([offset, last].into_iter().filter(|_| count > 0).map(at))
    }
}

/// `numbers` are the constructor's arguments in order, and `bounds` the library's true ones.
pub fn run(
    combiner: Combiner,
    numbers: &[i64],
    members: &[&Layout],
    size: i64,
    bounds: Range<i64>,
) -> Range<i64> {
    let member = |block: usize| members.get(block).unwrap_or(&members[0]);
    let at = |unit, block: usize, length: i64, place: i64| {
        let unit = if unit == Unit::Byte { 1 } else { member(block).extent };
        member(block).run_of(length, place.wrapping_mul(unit))
    };
    match (combiner, numbers) {
        _ if size == 0 => 0..0,
        (Combiner::Same | Combiner::Pair, _) => member(0).run.clone(),
        (Combiner::Contiguous, &[count]) => member(0).run_of(count, 0),
        (Combiner::Vector(unit), &[count, length, stride]) => {
            let [first, second] = [0, stride].map(|place| at(unit, 0, length, place));
            let is_unbroken = member(0).is_dense() && first.end == second.start;
            if is_unbroken { member(0).run_of(count.wrapping_mul(length), 0) } else { first }
        }
        (Combiner::Indexed(unit), [count, rest @ ..]) if rest.len() as i64 == 2 * count => {
            let (lengths, places) = rest.split_at(rest.len() / 2);
            lowest((0..lengths.len()).map(|block| at(unit, block, lengths[block], places[block])))
        }
        (Combiner::Blocks(unit), [_, length, places @ ..]) => {
            lowest(places.iter().map(|place| at(unit, 0, *length, *place)))
        }
        // An array repeats no element, so its bounds are as good as its member's.
        (Combiner::Array, _) if member(0).is_dense() && member(0).run.start == 0 => {
            let is_whole = bounds.end.wrapping_sub(bounds.start) == size;
            if is_whole { bounds } else { member(0).run_of(1, bounds.start) }
        }
        _ => 0..0,
    }
}

/// As [`run`], for the bounds.
pub fn bounds(
    combiner: Combiner,
    numbers: &[i64],
    members: &[&Layout],
    size: i64,
    bounds: Range<i64>,
) -> Range<i64> {
    let member = |block: usize| members.get(block).unwrap_or(&members[0]);
    let at = |unit, block: usize, length: i64, place: i64| {
        let unit = if unit == Unit::Byte { 1 } else { member(block).extent };
        member(block).bounds_of(length, place.wrapping_mul(unit))
    };
    match (combiner, numbers) {
        _ if size == 0 => 0..0,
        (Combiner::Same, _) => member(0).bounds.clone(),
        (Combiner::Contiguous, &[count]) => member(0).bounds_of(count, 0),
        (Combiner::Vector(unit), &[count, length, stride]) => {
            hull([0, stride.wrapping_mul(count - 1)].map(|place| at(unit, 0, length, place)))
        }
        (Combiner::Indexed(unit), [count, rest @ ..]) if rest.len() as i64 == 2 * count => {
            let (lengths, places) = rest.split_at(rest.len() / 2);
            hull((0..lengths.len()).map(|block| at(unit, block, lengths[block], places[block])))
        }
        (Combiner::Blocks(unit), [_, length, places @ ..]) => {
            hull(places.iter().map(|place| at(unit, 0, *length, *place)))
        }
        (Combiner::Array, _) if member(0).is_dense() && member(0).run.start == 0 => bounds,
        _ => run(combiner, numbers, members, size, bounds),
    }
}

fn hull(ranges: impl IntoIterator<Item = Range<i64>>) -> Range<i64> {
    let ranges = ranges.into_iter().filter(|range| !range.is_empty());
    ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
}

/// The first run, with those that adjoin it.
fn lowest(runs: impl Iterator<Item = Range<i64>>) -> Range<i64> {
    let mut runs = Vec::from_iter(runs.filter(|run| !run.is_empty()));
    runs.sort_unstable_by_key(|run| run.start);
    let join = |all: Range<i64>, next: Range<i64>| match next.start <= all.end {
        true => all.start..all.end.max(next.end),
        false => all,
    };
    runs.into_iter().reduce(join).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// With every byte that it covers, repeats included.
    type Known = (Layout, Vec<i64>);

    fn made(
        combiner: Combiner,
        numbers: &[i64],
        blocks: &[(i64, i64, &Known)],
        extent: i64,
    ) -> Known {
        let mut bytes = Vec::new();
        for (length, place, (layout, own)) in blocks {
            let starts = (0..*length).map(|index| place + index * layout.extent);
            bytes.extend(starts.flat_map(|start| own.iter().map(move |byte| start + byte)));
        }
        let members = Vec::from_iter(blocks.iter().map(|(.., (layout, _))| layout));
        let size = bytes.len() as i64;
        let [run, bounds] = [run, bounds].map(|of| of(combiner, numbers, &members, size, 0..0));
        (Layout { run, bounds, may_roam: true, size, extent }, bytes)
    }

    fn types() -> impl Strategy<Value = Known> {
        let basic = |size| {
            (
                Layout { run: 0..size, bounds: 0..size, may_roam: false, size, extent: size },
                Vec::from_iter(0..size),
            )
        };
        (0..3_i64).prop_map(basic).prop_recursive(3, 12, 3, |inner| {
            let blocks = prop::collection::vec((0..3_i64, -2..5_i64, inner.clone()), 1..4);
            let structs = (blocks, 0..7_i64).prop_map(|(blocks, extent)| {
                let (lengths, places) = (blocks.iter().map(|b| b.0), blocks.iter().map(|b| b.1));
                let numbers =
                    Vec::from_iter([blocks.len() as i64].into_iter().chain(lengths).chain(places));
                let blocks = Vec::from_iter(blocks.iter().map(|(a, b, member)| (*a, *b, member)));
                made(Combiner::Indexed(Unit::Byte), &numbers, &blocks, extent)
            });
            let vectors = (1..4_i64, 0..3_i64, -2..3_i64, inner, 0..7_i64).prop_map(
                |(count, length, stride, member, extent)| {
                    let blocks = Vec::from_iter(
                        (0..count).map(|at| (length, at * stride * member.0.extent, &member)),
                    );
                    made(Combiner::Vector(Unit::Extent), &[count, length, stride], &blocks, extent)
                },
            );
            prop_oneof![structs, vectors]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_run_is_covered_and_the_bounds_are_exact((layout, bytes) in types(), count in 1..4_i64) {
            let copies = (0..count).flat_map(|copy| bytes.iter().map(move |byte| copy * layout.extent + byte));
            let covered = BTreeSet::from_iter(copies);
            let mut run = layout.run_of(count, 0);
            prop_assert_eq!(run.is_empty(), covered.is_empty());
            let bounds = covered.first().zip(covered.last()).map(|(first, last)| *first..last + 1);
            prop_assert_eq!(layout.bounds_of(count, 0), bounds.unwrap_or_default());
            prop_assert!(run.all(|byte| covered.contains(&byte)));
        }
    }
}
