//! Modules use one another in one direction only.

use std::path::Path;

/// Each may use only those before it.
const ORDER: &str = "error files names toml_file parallel math rig clip solve document script follow wheel mannequin \
                     body motion retarget edit profile import export review pipeline batch";

#[test]
fn a_module_uses_only_those_below_it() {
    let (source, order) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Vec::from_iter(ORDER.split(' ')));
    let rank = |module: &str| order.iter().position(|known| *known == module);
    for file in walkdir::WalkDir::new(&source).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let top = file.path().strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let module = top.trim_end_matches(".rs");
        if ["lib", "main", "cli"].contains(&module) {
            continue;
        }
        let own = rank(module).unwrap_or_else(|| panic!("`{module}` has no place in the order"));
        let text = std::fs::read_to_string(file.path()).unwrap();
        let code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
        let paths = code.flat_map(|line| line.split("crate::").skip(1));
        for used in paths.filter_map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next()) {
            assert!(rank(used) <= Some(own), "{} uses `{used}`", file.path().display());
        }
    }
}
