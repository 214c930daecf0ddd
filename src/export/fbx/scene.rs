//! A file with no objects yet.

use ikbake_formats::fbx::{Fbx, Node};

use super::objects::{choice, integer, properties, property};

/// Centimetres, which every program takes without a scale.
pub(super) const METRES_PER_UNIT: f64 = 0.01;
/// The frame rates that FBX has a number for.
const TIME_MODES: [(f32, i32); 9] =
    [(120.0, 1), (100.0, 2), (60.0, 3), (50.0, 4), (48.0, 5), (30.0, 6), (25.0, 10), (24.0, 11), (96.0, 15)];
const CUSTOM_TIME_MODE: i32 = 14;

/// It has glTF's axes, and `rate` frames a second.
pub(super) fn empty(rate: f32) -> Fbx {
    let number = |name: &str, value: f64| property(name, ["double", "Number", ""], [value.into()]);
    let mode = TIME_MODES.iter().find(|(known, _)| *known == rate).map_or(CUSTOM_TIME_MODE, |&(_, mode)| mode);
    let mut settings = Vec::new();
    for (name, axis) in [("UpAxis", 1), ("FrontAxis", 2), ("CoordAxis", 0), ("OriginalUpAxis", 1)] {
        settings.extend([integer(name, axis), integer(&format!("{name}Sign"), 1)]);
    }
    settings.extend([
        number("UnitScaleFactor", 100.0 * METRES_PER_UNIT),
        number("OriginalUnitScaleFactor", 100.0 * METRES_PER_UNIT),
        choice("TimeMode", mode),
        number("CustomFrameRate", rate.into()),
    ]);
    let section = |name: &str| Node::new(name, []);
    let defined = Node::value("ObjectType", "GlobalSettings").with([Node::value("Count", 1)]);

    let mut file = Fbx::new("ikbake");
    file.root.children.extend([
        section("GlobalSettings").with([Node::value("Version", 1000), properties(settings)]),
        section("Definitions").with([Node::value("Version", 100), Node::value("Count", 1), defined]),
        section("Objects").with([]),
        section("Connections").with([]),
        section("Takes").with([Node::value("Current", "")]),
    ]);
    file
}
