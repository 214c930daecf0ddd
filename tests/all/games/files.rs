//! Shared accessors, and compressed keys.

use super::{FEET, LANKY, baked};
use crate::support::{Glb, Studio};

#[test]
fn clips_share_one_view_and_their_times() {
    let studio = Studio::new();
    studio.run(0, &format!("bake samples/moves.motn {LANKY} -o out.glb"));
    let (hero, file) = (Glb::character("lanky"), Glb::new(&studio.read("out.glb")));
    assert_eq!(file.list("bufferViews").len(), hero.list("bufferViews").len() + 1);
    let first_times = |clip: &str| {
        let index = file.names("animations").iter().position(|name| *name == clip).unwrap();
        file.list("animations")[index]["samplers"][0]["input"].clone()
    };
    assert_eq!(first_times("turn_left"), first_times("turn_right"));
}

#[test]
fn compressed_keys_are_smaller_play_alike_and_can_be_baked_over() {
    let studio = Studio::new();
    let (plain, mut size) = (studio.take("kick", LANKY), usize::MAX);
    studio.run(0, &format!("bake samples/moves.motn {LANKY} -o floats.glb"));
    let floats = studio.read("floats.glb");
    for how in ["none", "quantize", "meshopt"] {
        let call = format!("bake samples/moves.motn --compress {how}");
        studio.run(0, &format!("{call} {LANKY} -o {how}.glb"));
        let file = studio.read(&format!("{how}.glb"));
        assert!(file.len() < std::mem::replace(&mut size, file.len()));
        let (read_back, _) = baked(&studio, &format!("{how}.glb --clip kick"));
        assert!(plain.times(30.0).all(|time| (plain.at(FEET[1], time) - read_back.at(FEET[1], time)).norm() < 3e-4));

        // It is known as ikbake's own, and its earlier keys leave nothing behind.
        studio.run(0, &format!("{call} {LANKY} -o {how}.glb"));
        studio.run(0, &format!("bake samples/moves.motn --onto {how}.glb -o again.glb"));
        assert!(studio.read("again.glb") == floats, "{how}");
        studio.run(0, &format!("{call} --clip walk --mirror {LANKY} --add -o {how}.glb"));
        let added = Glb::new(&studio.read(&format!("{how}.glb")));
        assert!(added.list("animations").len() == 10 && studio.read(&format!("{how}.glb")).len() < size * 11 / 10);
    }
    studio.run(2, "bake samples/moves.motn --compress meshopt -o a.fbx").says("only for .glb");
}
