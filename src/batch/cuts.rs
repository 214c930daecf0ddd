//! Finding the clips that a job's rules make from others.

use super::clip_rule::ClipRule;
use super::job::Job;
use super::sources::SourceFile;
use crate::import::ClipKind;
use crate::names::{Selection, name_of};
use crate::{Error, Result};

/// A clip that a rule makes from one of a source's.
pub(super) struct Cut {
    pub name: String,
    /// The indices of the rule, of the source and of its entry.
    pub rule: usize,
    pub source: usize,
    pub entry: usize,
}

/// The clips that a job's rules make. A rule or a pattern that matches nothing adds to the `errors`.
pub(super) fn find_cuts(job: &Job, sources: &[SourceFile], errors: &mut Vec<Error>) -> Vec<Cut> {
    let mut cuts = Vec::new();
    for (index, rule) in job.clip_rules.iter().enumerate() {
        cuts.extend(cuts_of(rule, index, sources).map_err(|error| errors.push(error)).unwrap_or_default());
    }
    let own = sources.iter().flat_map(|file| file.source.entries()).map(|entry| (entry.name.as_str(), entry.id));
    let names = own.chain(cuts.iter().map(|cut| (cut.name.as_str(), None)));
    errors.extend(job.selection().unmatched(names.clone()));
    let patterns = job.clip_rules.iter().filter(|rule| rule.from.is_none()).map(|rule| rule.name.clone());
    let names = names.map(|(name, _)| name).chain(job.sequences.iter().map(|sequence| sequence.name.as_str()));
    if !job.join {
        errors.extend(Selection::new(&Vec::from_iter(patterns)).unmatched(names.map(|name| (name, None))));
    }
    cuts
}

/// The clips that the job's `rule` at this `index` makes.
fn cuts_of(rule: &ClipRule, index: usize, sources: &[SourceFile]) -> Result<Vec<Cut>> {
    let (Some(from), mut cuts) = (&rule.from, Vec::new()) else { return Ok(Vec::new()) };
    for (source, file) in sources.iter().enumerate() {
        let pattern = [from.strip_prefix(&format!("{}:", name_of(file.source.path()))).unwrap_or(from).to_owned()];
        let selection = Selection::new(&pattern);
        for (entry, own) in file.source.entries().iter().enumerate() {
            let is_whole = matches!(own.kind, ClipKind::Motion { .. }) || !from.contains(['*', '?']);
            if is_whole && selection.picks_clip(&own.name, own.id) {
                cuts.push(Cut { name: rule.name.replace('*', &own.name), rule: index, source, entry });
            }
        }
    }
    let names = sources.iter().flat_map(|file| file.source.entries()).map(|entry| (entry.name.as_str(), entry.id));
    match cuts.len() {
        0 => {
            let unmatched = Selection::new(std::slice::from_ref(from)).unmatched(names).pop();
            Err(unmatched.unwrap_or_else(|| Error::new(format!("`{from}` matches no whole clip"))).in_clip(&rule.name))
        }
        count if count > 1 && !rule.name.contains('*') => Err(Error::new(format!(
            "`{from}` matches {count} clips; put a * in `name` for each one's own name, or pick one as FILE:CLIP"
        ))
        .in_clip(&rule.name)),
        _ => Ok(cuts),
    }
}
