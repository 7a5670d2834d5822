//! A campaign against a library: runs a round, and looks into each failure.

use std::collections::BTreeMap;

use anyhow::Result;
use misfire_cases::Case;
use misfire_cases::case::Count;
use misfire_cases::program::Features;
use misfire_protocol::Outcome;

use super::ledger::{Cause, Signature, Standing, is_setting};
use super::reduce::reduce;
use super::report::{self, Evidence};
use super::rig::{Drawn, Failure};
use super::symptom::Symptom;
use super::{Campaign, STRICT_HEAP, features_of};

/// How often a case is repeated if it does not fail by itself at once.
const REPEATS: [i64; 3] = [1, 10, 100];
/// How many of the cases before a failure are joined to it, if it needs them.
const PREDECESSORS: [usize; 3] = [1, 6, 30];
const CONFIRMATIONS: usize = 3;
/// So many of a listed bug's scenarios are run, to see whether the target has it.
const WITNESSES: usize = 8;

/// Whether the target has each listed bug that has been looked for, by title.
pub type Presence = BTreeMap<String, bool>;

impl Campaign<'_, '_> {
    /// `cases` are the rest of the round.
    pub(super) fn try_library(&mut self, mut cases: &[Drawn]) -> Result<()> {
        while !cases.is_empty() && !self.is_over() {
            let first = self.ledger.place;
            let places = Vec::from_iter(
                (0..cases.len())
                    .filter(|at| !self.ledger.avoids(&cases[*at].program.features, first + at)),
            );
            let batch = Vec::from_iter(places.iter().map(|at| cases[*at].clone()));
            let seen = self.rig.search(&batch)?;
            let failure = Failure::among(&seen);
            let taken = failure.as_ref().map_or(batch.len(), |failure| failure.index + 1);
            let passed = failure.as_ref().map_or(cases.len(), |failure| places[failure.index] + 1);
            for (drawn, seen) in batch.iter().zip(&seen).take(taken) {
                match &seen.outcome {
                    Outcome::Skipped(reason) if !seen.outcome.is_failure() => self.skip(reason),
                    _ => self.ledger.count_run(&drawn.program.features),
                }
            }
            if let Some(failure) = failure
                && !self.ledger.explains(&batch[failure.index].program.features, &failure.symptom)
            {
                self.look_into(&batch[..taken], failure)?;
            }
            self.ledger.counts.avoided += (passed - taken) as u64;
            self.advance(passed)?;
            cases = &cases[passed..];
        }
        Ok(())
    }

    /// The last of `launched` has failed.
    fn look_into(&mut self, launched: &[Drawn], failure: Failure) -> Result<()> {
        let original = &launched[failure.index];
        self.show(&format!("shrinking a case that {}", failure.symptom));
        let Some((start, symptom)) = self.isolate(launched)? else {
            // A hang that does not come again was a busy machine.
            if failure.symptom != Symptom::Hang {
                let evidence = Evidence {
                    drawn: original.clone(),
                    symptom: failure.symptom,
                    seen: failure.seen,
                };
                self.record(evidence, original, Standing::Unconfirmed)?;
            }
            return Ok(());
        };
        let path = reduce(start, &symptom, &mut |cases| self.rig.first_failure(cases))?;
        let simplest = &path[path.len() - 1];
        let features = features_of(simplest);
        let is_no_simpler = |cause: &Cause| {
            cause.is_like(&features, &symptom) && cause.signatures[0].features.is_subset(&features)
        };
        if let Some(cause) = self
            .ledger
            .causes
            .iter_mut()
            .find(|it| it.standing != Standing::Unconfirmed && is_no_simpler(it))
        {
            cause.signatures.extend(alias(&features, original).map(Signature::new));
            return Ok(());
        }
        let standing = self.listed_bug(&features)?.map_or(Standing::New, Standing::Known);
        for drawn in [simplest, &path[0]] {
            if let Some(evidence) = self.confirm(drawn)? {
                return self.record(evidence, original, standing);
            }
        }
        if symptom == Symptom::Hang {
            return Ok(());
        }
        self.record(
            Evidence { drawn: simplest.clone(), symptom, seen: failure.seen },
            original,
            Standing::Unconfirmed,
        )
    }

    /// A case that fails in a launch of its own.
    fn isolate(&mut self, launched: &[Drawn]) -> Result<Option<(Drawn, Symptom)>> {
        let last = &launched[launched.len() - 1];
        let joined = PREDECESSORS.iter().filter(|_| launched.len() > 1).filter_map(|count| {
            let steps = launched[launched.len().saturating_sub(count + 1)..]
                .iter()
                .flat_map(|it| it.case.steps.clone());
            Drawn::legal(Case { steps: steps.collect(), ..last.case.clone() })
        });
        for drawn in repeated(last).chain(joined) {
            if let Some(failure) = self.rig.first_failure(std::slice::from_ref(&drawn))? {
                return Ok(Some((drawn, failure.symptom)));
            }
        }
        Ok(None)
    }

    /// From the file that will be written, and with nothing of a search's haste.
    fn confirm(&mut self, drawn: &Drawn) -> Result<Option<Evidence>> {
        for drawn in repeated(drawn) {
            let scenario = drawn.as_file("case", "a case")?.1;
            for _ in 0..CONFIRMATIONS {
                let seen = self.rig.alone(&scenario)?;
                if let Some(symptom) = Symptom::of(&seen.outcome) {
                    return Ok(Some(Evidence { drawn, symptom, seen }));
                }
            }
        }
        Ok(None)
    }

    /// A listed bug's pattern counts only if this target fails that bug's own scenarios too.
    fn listed_bug(&mut self, features: &Features) -> Result<Option<String>> {
        for bug in self.known.bugs.iter().filter(|bug| bug.may_cause(features)) {
            if !self.presence.contains_key(&bug.title) {
                let mut is_present = false;
                for scenario in bug.shown_by(&self.known.catalog)?.1.into_iter().take(WITNESSES) {
                    is_present = is_present
                        || scenario.ranks <= self.most_ranks && self.rig.fails(scenario)?;
                }
                self.presence.insert(bug.title.clone(), is_present);
            }
            if self.presence[&bug.title] {
                return Ok(Some(bug.title.clone()));
            }
        }
        Ok(None)
    }

    /// As a new cause, or as a simpler case of one that it has.
    pub(super) fn record(
        &mut self,
        evidence: Evidence,
        original: &Drawn,
        standing: Standing,
    ) -> Result<()> {
        let features = features_of(&evidence.drawn);
        let mut signatures = vec![Signature::new(features.clone())];
        signatures.extend(alias(&features, original).map(Signature::new));
        let is_same = |cause: &Cause| {
            cause.standing == standing && cause.is_like(&features, &evidence.symptom)
        };
        let earlier =
            self.ledger.causes.iter().position(is_same).map(|at| self.ledger.causes.remove(at));
        let is_first = earlier.is_none();
        let name = match earlier {
            Some(earlier) => {
                signatures.extend(earlier.signatures);
                earlier.name
            }
            None => self.ledger.name_for(&report::stem(&features)),
        };
        let cause = Cause {
            name,
            title: evidence.title(),
            standing,
            symptom: evidence.symptom.clone(),
            signatures,
        };
        report::write(&self.ledger, &cause, &evidence, &self.site)?;
        if is_first && cause.standing == Standing::New {
            self.bar.suspend(|| {
                crate::util::text::note(&format!("new: {}: {}", cause.name, cause.title))
            });
        }
        self.ledger.causes.push(cause);
        Ok(())
    }
}

fn repeated(drawn: &Drawn) -> impl Iterator<Item = Drawn> {
    let fitting = REPEATS.into_iter().filter(|factor| {
        *factor == 1 || factor * drawn.case.repeats.0 * drawn.program.bytes.max(1 << 18) < 1 << 28
    });
    fitting.filter_map(|factor| {
        Drawn::legal(Case { repeats: Count(factor * drawn.case.repeats.0), ..drawn.case.clone() })
    })
}

/// A signature for the cases like `original`, if its simplest form has lost all likeness to it.
fn alias(simplest: &Features, original: &Drawn) -> Option<Features> {
    let had = &original.program.features;
    let is_kept =
        |it: &&String| simplest.contains(*it) || it.starts_with("MPI_") && !is_setting(it);
    let alias = Features::from_iter(
        had.iter().filter(is_kept).filter(|it| !it.starts_with(STRICT_HEAP.0)).cloned(),
    );
    (!simplest.is_subset(had) && alias.len() > 1).then_some(alias)
}
