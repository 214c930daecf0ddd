//! A folder of snapshots, which several jobs may share: which file holds which clip, and which clips are gone.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::locations::Locations;
use crate::batch::group::Output;
use crate::batch::job::Job;
use crate::names::file_name;
use crate::review::snapshot::{Header, Location};
use crate::{Error, Result, SourceClip, Warning, parallel};

/// Snapshots are `FOLDER/CHARACTER/CLIP.iksnap`.
const EXTENSION: &str = "iksnap";
/// Nearly every snapshot says what it is of within this many bytes.
const HEADER_BYTES: u64 = 1024;

/// What tells snapshots apart: the source's file, the character's and the clip's name.
type Key = (String, Option<String>, String);

fn key(header: &Header) -> Option<Key> {
    let onto = header.onto_location.as_ref().map(|location| location.file.clone());
    Some((header.source_location.as_ref()?.file.clone(), onto, header.clip.clone()))
}

/// A path as a file system that ignores letter case sees it.
fn folded(path: &Path) -> String {
    path.to_string_lossy().to_lowercase()
}

fn read_header(path: &Path) -> Result<Header> {
    let read = |most: u64| {
        let mut text = Vec::with_capacity(HEADER_BYTES as usize);
        let file = std::fs::File::open(path);
        file.and_then(|file| file.take(most).read_to_end(&mut text)).map_err(|cause| Error::io("read", path, cause))?;
        Header::parse(&text).map_err(|error| error.in_file(path))
    };
    read(HEADER_BYTES).or_else(|_| read(u64::MAX))
}

/// What a folder held when a job began.
pub(super) struct Folder<'a> {
    path: &'a Path,
    job: &'a Job,
    sources: Locations,
    characters: Locations,
    stored: BTreeMap<PathBuf, Result<Header>>,
    by_key: HashMap<Key, Vec<PathBuf>>,
    by_folded_path: HashMap<String, PathBuf>,
}

/// The file for one clip's snapshot.
pub(super) struct Slot {
    pub path: PathBuf,
    /// Whether it holds one already.
    pub is_filled: bool,
    /// Whether it got a suffix, because another clip has the file of its name.
    pub is_renamed: bool,
}

/// Whose an input is, that a snapshot was taken of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    AnotherJob,
    /// The snapshot is of version 1, and does not say where its input was.
    Unknown,
    ThisJob,
}

impl<'a> Folder<'a> {
    pub fn open(path: &'a Path, job: &'a Job) -> Self {
        let walk = walkdir::WalkDir::new(path).follow_links(true).min_depth(2).max_depth(2).into_iter().flatten();
        let files = walk.map(walkdir::DirEntry::into_path).filter(|file| file.extension() == Some(EXTENSION.as_ref()));
        let stored: BTreeMap<_, _> =
            parallel::map(files.collect(), |file| (file.clone(), read_header(&file))).into_iter().collect();
        let mut by_key = HashMap::<_, Vec<_>>::new();
        for (file, header) in &stored {
            if let Some(key) = header.as_ref().ok().and_then(key) {
                by_key.entry(key).or_default().push(file.clone());
            }
        }
        // Clips of one name in one source are in the order of their suffixes.
        by_key.values_mut().for_each(|files| files.sort_by_key(|file| file.as_os_str().len()));
        let by_folded_path = stored.keys().map(|file| (folded(file), file.clone())).collect();
        let [sources, characters] = [&job.clips, &job.onto].map(|named| Locations::new(job, named, path));
        Self { path, job, sources, characters, stored, by_key, by_folded_path }
    }

    /// Notes in `header` where its inputs are, and finds its file. It is of the clip at a `place` in an `output`.
    pub fn place(
        &self,
        header: &mut Header,
        clips: &[SourceClip],
        output: &Output,
        place: usize,
        is_check: bool,
    ) -> Slot {
        header.source_location = self.sources.of(clips[output.clips[place]].source().path());
        header.onto_location = self.characters.of(output.target.path());
        header.joined = self.job.join || self.job.sequences.iter().any(|sequence| sequence.name == header.clip);
        if let Some(path) = self.own_file(header, clips, output, place) {
            if let Ok(stored) = &self.stored[path] {
                self.sources.keep_wider_root(&mut header.source_location, &stored.source_location);
                self.characters.keep_wider_root(&mut header.onto_location, &stored.onto_location);
            }
            return Slot { path: path.clone(), is_filled: true, is_renamed: false };
        }

        let stem = &output.clip_files[place];
        let path_of = |stem: &str| self.path.join(&output.name).join(format!("{stem}.{EXTENSION}"));
        let Some(namesake) = self.by_folded_path.get(&folded(&path_of(stem))) else {
            return Slot { path: path_of(stem), is_filled: false, is_renamed: false };
        };
        let is_its_own = match &self.stored[namesake] {
            Ok(stored) if is_check => !self.has_inputs_of(stored),
            Ok(stored) => self.has_moved(stored, header),
            Err(_) => true,
        };
        if is_its_own {
            return Slot { path: namesake.clone(), is_filled: true, is_renamed: false };
        }
        let taken: HashSet<_> = output.clip_files.iter().map(|stem| stem.to_lowercase()).collect();
        let mut suffix = 2;
        loop {
            let stem = format!("{stem}_{suffix}");
            if !taken.contains(&stem.to_lowercase()) && !self.by_folded_path.contains_key(&folded(&path_of(&stem))) {
                return Slot { path: path_of(&stem), is_filled: false, is_renamed: true };
            }
            suffix += 1;
        }
    }

    /// The file that was written for this very clip and character, whatever it is called.
    fn own_file(&self, header: &Header, clips: &[SourceClip], output: &Output, place: usize) -> Option<&PathBuf> {
        let own = &clips[output.clips[place]];
        // A source's own rigs may have clips of one name, which only their folders tell apart.
        let is_one_of_several_rigs = self.job.onto.is_empty() && own.source().rigs().len() > 1;
        let is_in_folder = |file: &&PathBuf| file.parent().is_some_and(|folder| folder.ends_with(&output.name));
        let files = self.by_key.get(&key(header)?)?;
        let mut earlier = 0;
        if output.clip_files[place] != file_name(&header.clip) {
            let before = output.clips[..place].iter().map(|&clip| &clips[clip]);
            earlier = before.filter(|clip| clip.source().is(own.source()) && clip.name() == own.name()).count();
        }
        files.iter().filter(|file| !is_one_of_several_rigs || is_in_folder(file)).nth(earlier)
    }

    /// Whether a snapshot was taken of files that are all in this job. If not, a check may compare a stand-in with it.
    fn has_inputs_of(&self, stored: &Header) -> bool {
        stored.source_location.as_ref().is_some_and(|source| self.sources.has(source))
            && stored.onto_location.as_ref().is_none_or(|character| self.characters.has(character))
    }

    /// Whether a stored snapshot is of the same clip as `header`, from files that were elsewhere then.
    fn has_moved(&self, stored: &Header, header: &Header) -> bool {
        let is_same = |inputs: &Locations, was: &Option<Location>, now: &Option<Location>| match (was, now) {
            (Some(was), Some(now)) => was.file == now.file || !inputs.exists(was),
            _ => true,
        };
        (&stored.source, &stored.clip, &stored.onto) == (&header.source, &header.clip, &header.onto)
            && key(stored) != key(header)
            && is_same(&self.sources, &stored.source_location, &header.source_location)
            && is_same(&self.characters, &stored.onto_location, &header.onto_location)
    }

    /// The snapshots that were recorded for this job, and that it did not come to now. `used` has the files of those
    /// that it did come to.
    pub fn gone(&self, used: &HashSet<PathBuf>, warnings: &mut Vec<Warning>) -> Vec<(&Path, &Header)> {
        let own: Vec<_> = used.iter().filter_map(|file| self.stored.get(file)?.as_ref().ok()).collect();
        let sources = KnownInputs::of(&self.sources, own.iter().map(|it| (Some(&it.source), &it.source_location)));
        let characters = KnownInputs::of(&self.characters, own.iter().map(|it| (it.onto.as_ref(), &it.onto_location)));
        let (job, selection, mut gone) = (self.job, self.job.selection(), Vec::new());
        for (file, header) in self.stored.iter().filter(|(file, _)| !used.contains(*file)) {
            let header = match header {
                Ok(header) => header,
                Err(error) => {
                    warnings.push(error.clone());
                    continue;
                }
            };
            let is_located = header.source_location.is_some();
            let is_picked = match header.joined {
                true => !job.sequences.is_empty() || (job.join && selection.picks(&header.clip)),
                false if is_located && (job.join || (selection.is_all() && !job.sequences.is_empty())) => false,
                false => selection.picks(&header.clip),
            };
            // A source that is refitted on its own rig names its own file as the character, with no location.
            let onto = header.onto.as_ref().filter(|&onto| match is_located {
                true => header.onto_location.is_some(),
                false => !job.onto.is_empty() || !(*onto == header.source || characters.names.contains(onto)),
            });
            let character = match onto {
                _ if onto.is_some() == job.onto.is_empty() => Owner::AnotherJob,
                Some(name) => characters.owner(name, &header.onto_location),
                None => Owner::ThisJob,
            };
            match character.min(sources.owner(&header.source, &header.source_location)) {
                Owner::ThisJob if is_picked => gone.push((file.as_path(), header)),
                Owner::Unknown if is_picked => {
                    let message = "this version 1 snapshot may be another job's, or its input may be gone; \
                                   write that job's snapshots again, or delete it";
                    warnings.push(Error::new(message).in_file(file));
                }
                _ => {}
            }
        }
        gone
    }
}

/// A job's inputs of one kind, as they are now and as the snapshots that it used have them.
struct KnownInputs<'a> {
    inputs: &'a Locations,
    names: HashSet<&'a String>,
    files: HashSet<&'a String>,
    roots: HashSet<&'a String>,
}

impl<'a> KnownInputs<'a> {
    fn of(inputs: &'a Locations, used: impl Iterator<Item = (Option<&'a String>, &'a Option<Location>)>) -> Self {
        let mut recorded = Self { inputs, names: HashSet::new(), files: HashSet::new(), roots: HashSet::new() };
        for (name, location) in used {
            recorded.names.extend(name);
            recorded.files.extend(location.iter().map(|location| &location.file));
            recorded.roots.extend(location.iter().map(|location| &location.root));
        }
        recorded
    }

    /// A shell expands a wildcard before ikbake sees it, so a missing file counts as this job's if it was among them.
    fn owner(&self, name: &str, location: &Option<Location>) -> Owner {
        let inputs = self.inputs;
        match location {
            Some(location) if inputs.has(location) || self.files.contains(&location.file) => Owner::ThisJob,
            Some(location) if inputs.exists(location) => Owner::AnotherJob,
            Some(location) if self.roots.contains(&location.root) || inputs.is_near(location) => Owner::ThisJob,
            Some(_) => Owner::AnotherJob,
            None if inputs.has_name(name) || inputs.searches_folders() => Owner::ThisJob,
            None if inputs.has_neighbour(name) => Owner::AnotherJob,
            None => Owner::Unknown,
        }
    }
}
