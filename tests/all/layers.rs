//! Modules use one another in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Each may use only those before it.
const ORDER: &str = "error names files toml_file parallel math rig clip solve document script wheel mannequin \
                     body motion follow secondary retarget edit profile import export review pipeline batch";

/// The names that lead from the crate's root to a module or an item.
type Route = Vec<String>;

/// Every path with `::` in some code, with groups spelt out: `a::{b, c::d}` gives `a::b` and `a::c::d`.
fn paths_in(code: &str) -> Vec<Route> {
    let code = Vec::from_iter(code.lines().filter(|line| !line.trim_start().starts_with("//"))).join("\n");
    let (mut paths, mut groups, mut path, mut word) = (Vec::new(), Vec::<Route>::new(), Route::new(), String::new());
    for (at, letter) in code.char_indices().chain([(code.len(), ' ')]) {
        if letter.is_alphanumeric() || letter == '_' || letter == '*' {
            word.push(letter);
            continue;
        }
        let has_word = !word.is_empty();
        path.extend(has_word.then(|| std::mem::take(&mut word)));
        if letter == '{' && code[..at].ends_with("::") {
            groups.push(path.clone());
        } else if letter != ':' || !(code[at..].starts_with("::") || code[..at].ends_with(':')) {
            paths.extend((has_word && path.len() > 1).then(|| path.clone()));
            if letter == '}' {
                groups.pop();
            }
            path = groups.last().cloned().unwrap_or_default();
        }
    }
    paths
}

/// The code of each of the library's modules, without its tests.
struct Modules(BTreeMap<Route, String>);

impl Modules {
    fn read() -> Self {
        let (source, mut modules) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), BTreeMap::new());
        for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
            let path = file.path().strip_prefix(&source).unwrap().with_extension("");
            let names = path.iter().map(|name| name.to_str().unwrap().to_owned());
            let route: Route = names.filter(|name| name != "mod" && name != "lib").collect();
            if route.first().is_none_or(|top| top != "main" && top != "cli") {
                let code = std::fs::read_to_string(file.path()).unwrap();
                modules.insert(route, code.split("#[cfg(test)]").next().unwrap().to_owned());
            }
        }
        Self(modules)
    }

    /// The module that defines what a `path` in the module `from` names, through any re-exports.
    fn owner(&self, from: &Route, path: &[String]) -> Route {
        let Some((name, rest)) = path.split_first() else { return from.clone() };
        let child = [&from[..], std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => self.owner(&Route::new(), rest),
            "super" => self.owner(&from[..from.len() - 1].to_vec(), rest),
            "self" => self.owner(from, rest),
            _ if self.0.contains_key(&child) => self.owner(&child, rest),
            _ => {
                let statements = self.0[from].split(';').filter(|it| it.contains("\nuse ") || it.contains(" use "));
                let mut imports = statements.flat_map(paths_in).filter(|path| self.is_internal(from, path));
                let import = imports.find(|import| import.last() == Some(name));
                import.map_or(from.clone(), |import| self.owner(from, &import))
            }
        }
    }

    fn is_internal(&self, from: &Route, path: &Route) -> bool {
        ["crate", "super", "self"].contains(&path[0].as_str()) || self.0.contains_key(&[from, &path[..1]].concat())
    }

    /// By module: which of its children use which others.
    fn uses(&self) -> BTreeMap<Route, BTreeSet<(String, String)>> {
        let mut uses = BTreeMap::<_, BTreeSet<_>>::new();
        for (from, code) in &self.0 {
            for path in paths_in(code).iter().filter(|path| self.is_internal(from, path)) {
                let to = self.owner(from, path);
                if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
                    uses.entry(from[..fork].to_vec()).or_default().insert((from[fork].clone(), to[fork].clone()));
                }
            }
        }
        uses
    }
}

#[test]
fn grouped_imports_are_spelt_out() {
    let paths = paths_in("use crate::{a::{self, B}, c};\nfn f(x: d::E) { g::h() } // i");
    let paths = Vec::from_iter(paths.iter().map(|path| path.join("::")));
    assert_eq!(paths, ["crate::a::self", "crate::a::B", "crate::c", "d::E", "g::h"]);
}

#[test]
fn a_module_uses_only_those_below_it() {
    let rank = |module: &str| {
        ORDER
            .split(' ')
            .position(|known| known == module)
            .unwrap_or_else(|| panic!("`{module}` has no place in the order"))
    };
    let uses = &Modules::read().uses()[&Route::new()];
    assert!(uses.contains(&("batch".into(), "pipeline".into())));
    for (user, used) in uses {
        assert!(rank(used) < rank(user), "`{user}` uses `{used}`");
    }
}

#[test]
fn batch_uses_only_the_public_api_and_plumbing() {
    const PLUMBING: [&str; 5] = ["error", "files", "names", "parallel", "toml_file"];
    let modules = Modules::read();
    let is_public = |module: &Route, name: &str| {
        let has_item = |kind: &str| modules.0[module].contains(&format!("\npub {kind} {name}"));
        let exports = modules.0[module].split(';').filter(|statement| statement.contains("\npub use "));
        ["mod", "struct", "enum", "fn"].into_iter().any(has_item)
            || exports.flat_map(paths_in).any(|path| path.last().unwrap() == name)
    };
    for (from, code) in modules.0.iter().filter(|(module, _)| module.first().is_some_and(|it| it == "batch")) {
        for path in paths_in(code).iter().filter(|path| path[0] == "crate" && !PLUMBING.contains(&&*path[1])) {
            let steps = (1..path.len()).map(|step| (path[1..step].to_vec(), &path[step]));
            let mut steps = steps.take_while(|(module, _)| modules.0.contains_key(module) && module != &["batch"]);
            assert!(steps.all(|(module, name)| is_public(&module, name)), "{from:?} uses {path:?}");
        }
    }
}

#[test]
fn messages_below_batch_name_no_flags() {
    for (module, code) in Modules::read().0.iter().filter(|(module, _)| module.first().is_some_and(|it| it != "batch"))
    {
        // A profile's own comment is no message.
        let has_flag =
            |line: &&str| [" --", "\"--", "`--"].iter().any(|it| line.contains(it)) && !line.contains("\"# ");
        assert_eq!(code.lines().find(has_flag), None, "in {module:?}");
    }
}

#[test]
fn no_module_has_files_that_use_each_other_in_a_ring() {
    let mut rings = BTreeMap::new();
    for (module, mut uses) in Modules::read().uses() {
        // A use that has none before it, or none after it, is on no ring.
        loop {
            let all = uses.clone();
            uses.retain(|(user, used)| all.iter().any(|it| it.1 == *user) && all.iter().any(|it| it.0 == *used));
            if uses.len() == all.len() {
                break;
            }
        }
        if !uses.is_empty() {
            rings.insert(module.join("::"), uses);
        }
    }
    assert!(rings.is_empty(), "{rings:?}");
}
