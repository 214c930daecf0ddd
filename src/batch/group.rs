//! Playing a job's clips on as many of its targets as fit in memory together.

use std::collections::HashSet;
use std::sync::Arc;

use super::files::Inputs;
use super::job::Job;
use super::report::Notes;
use super::sources::SourceFile;
use crate::{Progress, Result, SolvedClip, SourceClip, Target, parallel, play_all};

/// A target that gets an output, and its clips.
#[derive(Clone)]
pub(super) struct Output {
    /// Safe as a file name, and unique in the job.
    pub name: String,
    pub target: Target,
    /// Indices into the job's clips.
    pub clips: Vec<usize>,
    /// The clips' names, as file names that are unique in this output.
    pub clip_files: Vec<String>,
}

impl Output {
    /// The same with only some of its clips, if it has any of them.
    pub fn only(&self, is_taken: impl Fn(usize) -> bool) -> Option<Self> {
        let kept = self.clips.iter().zip(&self.clip_files).filter(|(clip, _)| is_taken(**clip));
        let (clips, clip_files): (Vec<_>, _) = kept.map(|(&clip, file)| (clip, file.clone())).unzip();
        (!clips.is_empty()).then(|| Self { name: self.name.clone(), target: self.target.clone(), clips, clip_files })
    }
}

/// A job's clips, and the outputs whose turn it is.
pub(super) struct Group<'a> {
    job: &'a Job,
    sources: Vec<SourceFile>,
    /// For each source, about the most bytes that its clips' keys take on one character.
    pub weights: Vec<u64>,
    pub clips: Arc<[SourceClip]>,
    /// The index of each clip's source.
    pub source_of: Vec<usize>,
    pub outputs: Vec<Output>,
    pub inputs: Inputs,
    pub notes: Notes,
    /// Whether any output has been finished.
    pub has_results: bool,
    /// Whether every source opened, and every pattern matched.
    sources_whole: bool,
    progress: Progress<'a>,
    done: usize,
    total: usize,
}

impl<'a> Group<'a> {
    pub fn new(
        job: &'a Job,
        mut sources: Vec<SourceFile>,
        targets: usize,
        progress: Progress<'a>,
        inputs: Inputs,
        notes: Notes,
    ) -> Self {
        let weights = sources.iter().map(|file| file.weight(file.picked.len())).collect();
        let (mut clips, mut source_of) = (Vec::new(), Vec::new());
        for (index, file) in sources.iter_mut().enumerate() {
            clips.append(&mut file.picked);
            source_of.resize(clips.len(), index);
        }
        let (sources_whole, total) = (notes.errors.is_empty(), clips.len() * targets);
        let ((outputs, has_results, done), clips) = (Default::default(), clips.into());
        Self {
            job,
            sources,
            weights,
            clips,
            source_of,
            outputs,
            inputs,
            notes,
            has_results,
            sources_whole,
            progress,
            done,
            total,
        }
    }

    pub fn source(&self, clip: usize) -> &SourceFile {
        &self.sources[self.source_of[clip]]
    }

    /// Counts clips as done.
    pub fn advance(&mut self, clips: usize) {
        self.done += clips;
        (self.progress)(self.done, self.total);
    }

    /// Whether an output lacks no clip that it would have if every source were sound.
    pub fn has_all_clips(&self, output: &Output) -> bool {
        // A source that is its own character loses nothing by the failure of another.
        let stands_alone = output.target.source().is_some_and(|source| source.character_file() == source.path())
            && output.clips.iter().all(|&clip| self.source_of[clip] == self.source_of[output.clips[0]]);
        self.sources_whole || (stands_alone && self.job.select.is_empty() && !self.source(output.clips[0]).damaged)
    }

    /// Solves the clips of the outputs. `keep` gets each with its place in its output, and `finish` gets all that was
    /// kept for one output, in order. What fails is noted.
    pub fn play<T: Send, D: Send>(
        &mut self,
        keep: &(dyn Fn(&Output, usize, SolvedClip) -> Result<T> + Sync),
        finish: impl Fn(&Self, &Output, Vec<T>) -> Result<D> + Sync,
    ) -> Result<Vec<D>> {
        let playlists: Vec<_> = self.outputs.iter().map(|output| (&output.target, &output.clips[..])).collect();
        let progress = |done, _| (self.progress)(self.done + done, self.total);
        let keep = |output: usize, place, solved| keep(&self.outputs[output], place, solved);
        let played = play_all(&self.clips, &playlists, &progress, &self.job.cancel, &keep)?;
        self.advance(self.outputs.iter().map(|output| output.clips.len()).sum());
        self.notes.warnings.extend(played.warnings);
        // A damaged clip fails alike for every character.
        let mut known: HashSet<_> = self.notes.errors.iter().cloned().collect();
        self.notes.errors.extend(played.errors.into_iter().filter(|error| known.insert(error.clone())));

        let kept = played.items.into_iter().map(|items| Vec::from_iter(items.into_iter().flatten()));
        let kept = self.outputs.iter().zip(kept).filter(|(_, items)| !items.is_empty()).collect();
        let finished = parallel::map(kept, |(output, items)| {
            finish(self, output, items).map_err(|error| error.in_file(output.target.path()))
        });
        let mut results = Vec::new();
        for result in finished {
            match result {
                Ok(result) => results.push(result),
                Err(error) => self.notes.errors.push(error),
            }
        }
        self.has_results |= !results.is_empty();
        Ok(results)
    }
}
