//! A binary search that steps over what cannot be tried.

use anyhow::Result;

/// Each holds places in the list of releases.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Found {
    /// Fewer than two could be tried.
    Nothing,
    /// The outermost two that could be tried agree.
    Same(usize, usize),
    /// The first is like the oldest, the second is not, and none between them could be tried.
    Boundary(usize, usize),
}

/// `outcome` gives none for a release that cannot be tried, and is asked of each at most once.
pub fn search<T: PartialEq>(
    count: usize,
    mut outcome: impl FnMut(usize) -> Result<Option<T>>,
) -> Result<Found> {
    let mut untried = 0..count;
    let mut first_of = |places: &mut dyn Iterator<Item = usize>| -> Result<Option<(usize, T)>> {
        let mut tried = places.map(|at| Ok(outcome(at)?.map(|seen| (at, seen))));
        tried.find_map(Result::transpose).transpose()
    };
    let Some((mut before, oldest)) = first_of(&mut untried)? else { return Ok(Found::Nothing) };
    let Some((mut after, newest)) = first_of(&mut untried.by_ref().rev())? else {
        return Ok(Found::Nothing);
    };
    if oldest == newest {
        return Ok(Found::Same(before, after));
    }
    let mut between = Vec::from_iter(untried);
    while !between.is_empty() {
        let middle = between.remove(between.len() / 2);
        match outcome(middle)? {
            Some(seen) if seen == oldest => before = middle,
            Some(_) => after = middle,
            None => {}
        }
        between.retain(|at| (before..after).contains(at));
    }
    Ok(Found::Boundary(before, after))
}

#[cfg(test)]
mod tests {
    use super::Found::*;
    use super::*;

    /// A letter for each release's outcome, or `-` for one that cannot be tried.
    fn among(releases: &str) -> (Found, usize) {
        let mut asked = Vec::new();
        let found = search(releases.len(), |at| {
            assert!(!asked.contains(&at));
            asked.push(at);
            Ok(Some(releases.as_bytes()[at]).filter(|letter| *letter != b'-'))
        });
        (found.unwrap(), asked.len())
    }

    #[test]
    fn every_boundary_is_found_in_a_few_steps() {
        for first in 1..24 {
            let (found, steps) = among(&("a".repeat(first) + &"b".repeat(24 - first)));
            assert_eq!(found, Boundary(first - 1, first));
            assert!(steps <= 7, "{steps}");
        }
    }

    #[test]
    fn what_cannot_be_tried_is_stepped_over() {
        for (releases, expected) in [
            ("-aa--ab-c-", Boundary(5, 6)),
            ("aa--bb", Boundary(1, 4)),
            ("-aba-", Same(1, 3)),
            ("-a-", Nothing),
            ("", Nothing),
        ] {
            assert_eq!(among(releases).0, expected, "{releases}");
        }
    }
}
