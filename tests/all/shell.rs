//! Running the `ikbake` program in a scratch folder, as a user would.

use std::path::PathBuf;
use std::process::Command;

use crate::support::{Player, Studio, Take, sample, test_data};

/// What a run printed.
pub struct Printed {
    pub data: String,
    pub messages: String,
}

impl Printed {
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.data).unwrap()
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.messages.contains(words), "`{words}` is not in:\n{}", self.messages);
        self
    }
}

impl Studio {
    /// A file of the samples or the corpus if its name starts with `samples/` or `corpus/`, or else of this folder.
    pub fn locate(&self, name: &str) -> PathBuf {
        match name.strip_prefix("samples/") {
            Some(name) => sample(name),
            None if name.starts_with("corpus/") => test_data(name),
            None => self.folder().join(name),
        }
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.locate(name)).unwrap_or_else(|cause| panic!("{name}: {cause}"))
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// The files in a subfolder and below it, in order.
    pub fn list(&self, name: &str) -> Vec<String> {
        let folder = self.locate(name);
        let found = walkdir::WalkDir::new(&folder).sort_by_file_name().into_iter().flatten();
        let files = found.filter(|entry| entry.file_type().is_file());
        files.map(|file| file.path().strip_prefix(&folder).unwrap().to_string_lossy().replace('\\', "/")).collect()
    }

    /// Runs a command line, whose files are [located](Self::locate), and checks its exit status.
    #[track_caller]
    pub fn run(&self, status: i32, line: &str) -> Printed {
        let is_elsewhere = |word: &str| word.starts_with("samples/") || word.starts_with("corpus/");
        let words =
            line.split_whitespace().map(|word| if is_elsewhere(word) { self.locate(word) } else { word.into() });
        let output =
            Command::new(env!("CARGO_BIN_EXE_ikbake")).args(words).current_dir(self.folder()).output().unwrap();
        let [data, messages] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "ikbake {line}\n{data}{messages}");
        Printed { data, messages }
    }

    /// Bakes one of the sample clips with these options to `take.glb`.
    #[track_caller]
    pub fn take(&self, clip: &str, options: &str) -> Take {
        let printed = self.run(0, &format!("bake samples/moves.motn --clip {clip} {options} -o take.glb"));
        let warnings = printed.messages.lines().filter_map(|line| line.strip_prefix("warning: "));
        Take {
            player: Player::new(&self.read("take.glb")),
            clip: clip.into(),
            warnings: warnings.map(Into::into).collect(),
        }
    }
}
