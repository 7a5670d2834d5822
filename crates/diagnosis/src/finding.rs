//! What is wrong with a program, for people and as JSON.

use std::fmt;

use misfire_protocol::check::{Kind, runs};
use serde::Serialize;

use crate::Prediction;

const GROUPS_SHOWN: usize = 12;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub summary: String,
    /// Or the window, file or persistent request.
    pub communicator: Option<String>,
    /// Which collective on it, counting from one.
    pub number: Option<u64>,
    pub groups: Vec<Group>,
    pub never_arrived: Vec<usize>,
    /// How many messages, requests or objects it is about, where they are counted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub count: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub predictions: Vec<Prediction>,
}

/// Ranks that did the same thing in the same place.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Group {
    pub ranks: Vec<usize>,
    pub did: String,
    pub location: Option<String>,
}

/// "rank 1", "ranks 0, 2-5".
pub fn ranks(ranks: &[usize]) -> String {
    let run = |run: std::ops::RangeInclusive<usize>| match run.into_inner() {
        (first, last) if first == last => first.to_string(),
        (first, last) => format!("{first}-{last}"),
    };
    let list = Vec::from_iter(runs(ranks.iter().copied()).into_iter().map(run)).join(", ");
    format!("rank{} {list}", if ranks.len() == 1 { "" } else { "s" })
}

impl Finding {
    pub fn new(kind: Kind, summary: String, groups: Vec<Group>) -> Self {
        let (communicator, number, never_arrived, count) = (None, None, Vec::new(), None);
        Finding {
            kind,
            summary,
            communicator,
            number,
            groups,
            never_arrived,
            count,
            predictions: Vec::new(),
        }
    }

    pub fn locations(&self) -> impl Iterator<Item = &str> {
        self.groups.iter().filter_map(|group| group.location.as_deref())
    }

    /// The text may come from the program, so the caller escapes each line for where it goes.
    pub fn lines(&self) -> Vec<String> {
        let times = self.count.filter(|count| *count > 1).map(|count| format!(" ({count} times)"));
        let mut lines = vec![format!("{}{}", self.summary, times.unwrap_or_default())];
        let place = self.communicator.as_ref().map(|name| match self.number {
            Some(number) => format!("  in collective {number} on {name}"),
            None => format!("  on {name}"),
        });
        lines.extend(place);
        for group in self.groups.iter().take(GROUPS_SHOWN) {
            lines.push(format!("  {}: {}", ranks(&group.ranks), group.did));
            lines.extend(group.location.iter().map(|location| format!("      at {location}")));
        }
        if self.groups.len() > GROUPS_SHOWN {
            lines.push(format!(
                "  and {} more groups, which --report lists",
                self.groups.len() - GROUPS_SHOWN
            ));
        }
        if !self.never_arrived.is_empty() {
            lines.push(format!("  never arrived: {}", ranks(&self.never_arrived)));
        }
        lines.extend(self.predictions.iter().flat_map(|prediction| prediction.lines(self.kind)));
        lines
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines().join("\n"))
    }
}
