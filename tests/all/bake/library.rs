//! The library's API on bytes.

use std::sync::atomic::{AtomicUsize, Ordering};

use ikbake::batch::{BakeOptions, Job, bake};
use ikbake::export::Family;
use ikbake::retarget::Travel;
use ikbake::*;

use crate::support::{Player, Studio, sample};

fn read(name: &str) -> Vec<u8> {
    std::fs::read(sample(name)).unwrap()
}

fn clip(name: &str) -> SourceClip {
    Source::from_bytes(read("moves.motn"), "moves.motn", &ImportOptions::default()).unwrap().find(name).unwrap()
}

fn target(name: &str) -> Target {
    Target::new(Character::from_bytes(read(name), name, Files::default()).unwrap(), TargetOptions::default()).unwrap()
}

#[test]
fn bytes_give_the_same_file_as_the_program_in_every_format() {
    let (studio, mut walk) = (Studio::new(), clip("walk"));
    studio.file("moves.motn", read("moves.motn"));
    // The program's code for a source that lies beside the output.
    walk.origin.folder = Some("00000000".into());
    for format in Format::ALL.into_iter().filter(|&format| format != Format::Vrm) {
        let (hero, onto) = match format {
            Format::Motn => {
                (Target::shenmue(Family::named("JIJ").unwrap(), TargetOptions::default()).unwrap(), "--family JIJ")
            }
            Format::Vmd | Format::Vpd => (Target::mmd(TargetOptions::default()).unwrap(), ""),
            _ => (target("characters/lanky.glb"), super::LANKY),
        };
        let name = format!("out.{}", format.extension());
        studio.run(0, &format!("bake moves.motn --clip walk {onto} -o {name}"));
        let file = hero.export([&hero.play(&walk).unwrap()], format).unwrap();
        assert!(file.to_bytes() == studio.read(&name), "{name}");
    }
}

#[test]
fn joint_transforms_are_those_that_the_file_plays() {
    for name in ["characters/lanky.glb", "characters/stocky.glb", "characters/chibi.glb"] {
        let hero = target(name);
        let kick = hero.play(&clip("kick")).unwrap();
        let player = Player::new(&hero.export([&kick], Format::Glb).unwrap().to_bytes());
        let played = player.play(Some("kick"), super::at(20));
        let bones = Vec::from_iter(kick.rig().joints().iter().enumerate().filter(|(_, joint)| joint.role.is_some()));
        assert!(bones.len() >= 15);
        for (index, joint) in bones {
            let gap = kick.transform(index, 20).translation.vector.cast() - played.position(player.node(&joint.name));
            assert!(gap.norm() < 1e-3 * f64::from(kick.rig().leg_length()), "{name}: {}", joint.name);
        }
    }
}

#[test]
fn each_clip_has_its_own_options_and_none_depends_on_the_others() {
    let (hero, mut clips) = (target("characters/chibi.glb"), vec![clip("walk"); 3]);
    (clips[1].options.mirror, clips[2].options.travel) = (true, Travel::InPlace);
    let own = Target::own_rig(&clips[0], TargetOptions::default()).unwrap();
    let text = |solved: SolvedClip| Ok(solved.snapshot()?.to_string());
    let playlists: [Playlist; 2] = [(&hero, &[0, 1, 2]), (&own, &[0])];
    let played = play_all(&clips, &playlists, &|_, _| {}, &Cancel::default(), &|_, _, solved| text(solved)).unwrap();
    let alone = |target: &Target, clip| text(target.play(clip).unwrap()).ok();
    assert_eq!(played.items, [clips.iter().map(|clip| alone(&hero, clip)).collect(), vec![alone(&own, &clips[0])]]);
    assert!(played.items[0][0] != played.items[0][1] && played.items[0][0] != played.items[0][2]);
}

#[test]
fn side_files_come_from_memory_and_never_from_the_disk() {
    let (studio, mut files) = (Studio::new(), MemoryFiles::default());
    let mut model = ikbake_formats::mmd::pmx::Pmx::read(&read("mmd/doll.pmx")).unwrap();
    model.textures = vec!["Tex\\SKIN.png".into()];
    model.materials[0].texture = ikbake_formats::mmd::Index::new(0);
    let mut png = Vec::new();
    image::RgbImage::new(1, 1).write_to(&mut std::io::Cursor::new(&mut png), image::ImageFormat::Png).unwrap();
    files.insert(studio.file("doll/tex/skin.png", &png), png);
    let warnings = |files: Files| {
        let character = Character::from_bytes(model.to_bytes().unwrap(), studio.locate("doll/doll.pmx"), files);
        character.unwrap().warnings().len()
    };
    assert_eq!([files.into(), Files::default(), Access::OwnFolder.into()].map(warnings), [0, 1, 0]);
}

#[test]
fn cancelled_work_stops_early_and_writes_nothing() {
    let (studio, reports) = (Studio::new(), AtomicUsize::new(0));
    let mut job = Job::new([sample("moves.motn")]).onto(sample("characters"));
    job.threads = Some(std::num::NonZeroUsize::MIN);
    let progress = |done, _| {
        if done > 0 {
            reports.fetch_add(1, Ordering::Relaxed);
            job.cancel.cancel();
        }
    };
    let error = bake(&job, &BakeOptions::to(studio.folder()), &progress).unwrap_err();
    assert_eq!((error.kind, reports.into_inner(), studio.list(".").len()), (ErrorKind::Cancelled, 1, 0));
}

#[test]
fn a_wrong_call_is_an_error() {
    let (hero, other, mut walk) = (target("characters/lanky.glb"), target("characters/chibi.glb"), clip("walk"));
    let solved = hero.play(&walk).unwrap();
    assert!(other.export([&solved], Format::Glb).is_err() && hero.export([], Format::Glb).is_err());
    assert!(hero.export([&solved, &solved], Format::Bvh).is_err());
    assert!(hero.export([&solved], Format::Vrm).is_err() && hero.export([&solved], Format::Motn).is_err());
    assert!(target("creatures/hound.glb").play(&walk).is_err() && target("scenery/ball.gltf").play(&walk).is_err());
    let own = Target::own_rig(&walk, TargetOptions::default()).unwrap();
    walk.options.mirror = true;
    assert!(own.play(&walk).is_err());
}

#[test]
fn a_creature_has_pins_partners_and_props() {
    let studio = Studio::new();
    for name in ["creatures/hound.glb", "creatures/marten.glb", "scenery/lantern.gltf"] {
        studio.file(name, read(name));
    }
    let scene = "version = 1\nsources = ['creatures/hound.glb']\nclips = ['walk']\nonto = ['creatures/hound.glb']\n\
                 [[partner]]\nname = 'pup'\nfile = 'creatures/marten.glb'\nat = [1, 0, 0]\n\
                 [[prop]]\nname = 'lamp'\nfile = 'scenery/lantern.gltf'\nattach = 'neck1'\n";
    let paw = |pin: &str| {
        studio.file("job.toml", format!("{scene}{pin}"));
        studio.run(0, "bake job.toml -o out.glb");
        let player = Player::new(&studio.read("out.glb"));
        let baked = player.gltf.animations().last().unwrap();
        assert!(player.node("pup") < player.node("lamp"));
        player.play(baked.name(), super::at(10)).position(player.node("leftFore3"))
    };
    let free = paw("");
    let pin = |height: f64| {
        paw(&format!(
            "[[pin]]\nhold = 'leftHand'\nframes = '10..10'\nat = [{}, {}, {}]",
            free.x,
            free.y + height,
            free.z
        ))
    };
    let raised = pin(0.1) - pin(0.05);
    assert!(raised.y > 0.02, "{raised}");
}

#[test]
fn the_types_can_be_sent_and_shared() {
    fn owned<T: Send + Sync + 'static>() {}
    owned::<(Source, SourceClip, Character, Profile, Target, Scene, SolvedClip, EncodedClip, Exporter, ExportedFile)>();
}
