//! Clip names from take names, most of which an exporter made up.

use std::collections::{HashMap, HashSet};

/// What a site or an engine calls every take.
const STOCK: [&str; 3] = ["", "mixamo.com", "unreal take"];
/// What a program calls a file's first take. Among others, it is as good a name as theirs.
const FIRST: [&str; 7] = ["take 001", "take001", "take 01", "default take", "scene", "animstack", "animation"];
/// Blender appends the layer's name to the name of a take that it imported.
const LAYERS: [&str; 4] = ["layer0", "baselayer", "base layer", "animlayer"];

/// The clips' names for the `takes` of the file with this `stem`. `objects` are the names of its nodes.
pub(super) fn clip_names(takes: &[&str], stem: &str, objects: &HashSet<&str>) -> Vec<String> {
    // Unity's files are called CHARACTER@CLIP.
    let of_file = stem.rsplit('@').find(|part| !part.is_empty()).unwrap_or(stem);
    let mut names = Vec::new();
    for take in takes {
        let own = without_owners(take, objects);
        let lower = own.to_lowercase();
        let is_stock = STOCK.contains(&lower.as_str()) || (takes.len() == 1 && FIRST.contains(&lower.as_str()));
        names.push(if is_stock { of_file } else { own });
    }
    let mut uses = HashMap::<&str, usize>::new();
    names.iter().for_each(|name| *uses.entry(name).or_default() += 1);
    let distinct = names.iter().zip(takes).map(|(name, take)| if uses[name] > 1 { take } else { name });
    distinct.map(|name| name.to_string()).collect()
}

/// Blender writes `OBJECT|ACTION`, and adds to that with each import and export.
fn without_owners<'a>(take: &'a str, objects: &HashSet<&str>) -> &'a str {
    let mut name = take.trim();
    while let Some((front, last)) = name.rsplit_once('|')
        && LAYERS.contains(&last.to_lowercase().as_str())
    {
        name = front;
    }
    while let Some((first, back)) = name.split_once('|')
        && (objects.contains(first) || first.starts_with("Armature"))
    {
        name = back;
    }
    name
}

#[cfg(test)]
mod tests {
    fn names(takes: &[&str], stem: &str) -> Vec<String> {
        super::clip_names(takes, stem, &["Rig", "Cube"].into())
    }

    #[test]
    fn a_made_up_name_gives_way_to_the_files() {
        for take in ["mixamo.com", "Unreal Take", "Take 001", "Armature.001|mixamo.com|Layer0", ""] {
            assert_eq!(names(&[take], "Jump Up"), ["Jump Up"], "{take}");
        }
        assert_eq!(names(&["Take 001"], "hero@walk"), ["walk"]);
        assert_eq!(names(&["Take 001", "Take 002", "mixamo.com"], "hop"), ["Take 001", "Take 002", "hop"]);
    }

    #[test]
    fn an_objects_name_is_dropped_unless_it_tells_takes_apart() {
        let takes = ["Rig|Rig|run", "Rig|walk", "Cube|walk", "left|right"];
        assert_eq!(names(&takes, "file"), ["run", "Rig|walk", "Cube|walk", "left|right"]);
    }
}
