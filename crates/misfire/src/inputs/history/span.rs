//! The stretches of releases that show a fault.

use std::fmt;

use serde::Serialize;

use super::{History, Measured};

/// Every release that it names was run. Nothing is claimed of those between them that were not.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Span {
    pub package: String,
    /// The nearest earlier release, which is free of it.
    pub not_in: Option<String>,
    pub since: String,
    pub last_seen: String,
    pub fixed_in: Option<String>,
}

impl History {
    /// `shows` gives none for a release that does not tell.
    pub fn spans(&self, shows: impl Fn(&Measured) -> Option<bool>) -> Vec<Span> {
        let told = self.releases.iter().filter_map(|it| Some((shows(it)?, it.version.clone())));
        let (mut spans, mut free) = (Vec::<Span>::new(), None);
        for (is_shown, version) in told {
            match (is_shown, spans.last_mut().filter(|span| span.fixed_in.is_none())) {
                (true, Some(open)) => open.last_seen = version,
                (true, None) => spans.push(Span {
                    package: self.package.clone(),
                    not_in: free.take(),
                    since: version.clone(),
                    last_seen: version,
                    fixed_in: None,
                }),
                (false, open) => {
                    open.into_iter().for_each(|open| open.fixed_in = Some(version.clone()));
                    free = Some(version);
                }
            }
        }
        spans
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Span { package, not_in, since, last_seen, fixed_in } = self;
        match not_in {
            Some(earlier) => write!(f, "{package} since {since} (not in {earlier}), ")?,
            None => write!(f, "{package} since {since} or earlier, ")?,
        }
        match fixed_in {
            Some(later) => write!(f, "fixed in {later} (still in {last_seen})"),
            None => write!(f, "still in {last_seen}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(signs: &str) -> Vec<String> {
        let release =
            |number: usize| Measured { version: number.to_string(), ..Measured::default() };
        let releases = (0..signs.len()).map(release).collect();
        let history = History { package: "p".into(), releases, ..History::default() };
        let sign = |release: &Measured| signs.as_bytes()[release.version.parse::<usize>().unwrap()];
        let spans = history.spans(|release| (sign(release) != b'?').then(|| sign(release) == b'x'));
        spans.iter().map(Span::to_string).collect()
    }

    #[test]
    fn each_boundary_names_the_nearest_releases_that_tell() {
        assert_eq!(told("..?"), [""; 0]);
        assert_eq!(told("?xx?"), ["p since 1 or earlier, still in 2"]);
        assert_eq!(
            told(".?x?x?..x"),
            ["p since 2 (not in 0), fixed in 6 (still in 4)", "p since 8 (not in 7), still in 8"]
        );
    }
}
