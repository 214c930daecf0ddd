//! VMD and VPD files that ikbake writes, played back on their models.

use ikbake::import::MmdModel;
use ikbake::math::Placed;
use ikbake::rig::{Bone, Side};
use ikbake::{Access, Character, Format, ImportOptions, Source, Target, TargetOptions};
use ikbake_formats::mmd::pmx::Pmx;
use ikbake_formats::mmd::vmd::Vmd;
use ikbake_formats::mmd::vpd::Vpd;

use super::doll::weighted;
use crate::support::Studio;

/// The millimetres by which a written file's worst ankle, knee, wrist or head misses the direct bake, and its bytes.
fn round_trip(studio: &Studio, source: &str, clip: Option<&str>, model: &str, format: Format) -> (f32, Vec<u8>) {
    let mut still = TargetOptions::default();
    still.no_physics = true;
    let (source, model) = (Source::open(studio.locate(source)).unwrap(), studio.locate(model));
    let target = Target::new(Character::open(&model, Access::OwnFolder).unwrap(), still.clone()).unwrap();
    let direct = target.play(&clip.map_or(source.pick(0), |name| source.find(name)).unwrap()).unwrap();
    let bytes = target.export([&direct], format).unwrap().to_bytes();

    let mut options = ImportOptions::default();
    options.model = Some(MmdModel::open(&model, Access::OwnFolder).unwrap());
    let written = Source::from_bytes(bytes.clone(), "written", &options).unwrap().pick(0).unwrap();
    let played = Target::own_rig(&written, still).unwrap().play(&written).unwrap();
    let (stride, mut worst) = (direct.poses().timing().rate() / 30.0, 0.0f32);
    let limbs = Side::BOTH.into_iter().flat_map(|side| [Bone::Foot(side), Bone::LowerLeg(side), Bone::Hand(side)]);
    for bone in limbs.chain([Bone::Head]) {
        let own = played.rig().joint_for(bone).unwrap();
        let theirs = direct.rig().joint_named(&played.rig().joints()[own].name).unwrap();
        for frame in (0..played.frames()).filter(|&frame| frame as f32 * stride < direct.frames() as f32 - 1.0) {
            let place = frame as f32 * stride;
            let [from, to] = [0, 1].map(|step| direct.transform(theirs, place as usize + step).position());
            worst = worst.max((played.transform(own, frame).position() - from.lerp(&to, place.fract())).norm());
        }
    }
    (worst * 1e3, bytes)
}

#[test]
fn a_vmd_and_a_vpd_play_as_the_direct_bake_does() {
    let studio = Studio::new();
    for clip in ["walk", "run", "kick", "sit_down", "clap"] {
        let (off, bytes) = round_trip(&studio, "samples/moves.motn", Some(clip), "samples/mmd/doll.pmx", Format::Vmd);
        let vmd = Vmd::read(&bytes).unwrap();
        let (tracks, frames) = (vmd.bone_tracks(), vmd.last_frame().unwrap() as usize + 1);
        let names: Vec<_> = tracks.iter().map(|track| track[0].name.to_string()).collect();
        assert!(
            ["センター", "左足ＩＫ", "右ひざ", "左腕"].iter().all(|bone| names.contains(&bone.to_string())),
            "{names:?}"
        );
        assert!(
            off < 5.0 && vmd.bones.len() < tracks.len() * frames * 3 / 4,
            "{clip}: {off} mm, {} keys",
            vmd.bones.len()
        );
        assert!(vmd.bones.iter().any(|key| !key.curves.channels()[3].is_linear()), "{clip} has no curves");
    }
    let (off, bytes) = round_trip(&studio, "samples/moves.motn", Some("run"), "samples/mmd/doll.pmx", Format::Vpd);
    assert!(off < 5.0 && Vpd::read(&bytes).is_ok_and(|pose| pose.declared_bones == pose.bones.len()), "{off} mm");
}

#[test]
fn faces_are_written_under_mmds_names() {
    let studio = Studio::new();
    let morphs = [("aa", 0, 0.0), ("aa", 10, 1.0), ("aa", 40, 0.0), ("照れ", 0, 0.5)];
    let lips =
        Vmd { morphs: morphs.map(|(name, frame, weight)| weighted(name, frame, weight)).into(), ..Vmd::default() };
    studio.file("lips.vmd", lips.to_bytes().unwrap());
    studio.run(0, "bake lips.vmd -o out.vmd");
    let keys = Vmd::read(&studio.read("out.vmd")).unwrap().morphs;
    let keys = Vec::from_iter(keys.iter().filter(|key| key.weight > 0.0).map(|key| (key.name.to_string(), key.frame)));
    assert_eq!(keys, [("あ".into(), 10), ("照れ".into(), 0), ("照れ".into(), 40)]);
}

#[test]
fn the_command_line_writes_one_clip_a_file_and_only_over_its_own() {
    let studio = Studio::new();
    for file in ["walk.vmd", "walk.vmd", "walk.vpd", "walk.vpd"] {
        studio.run(0, &format!("bake samples/moves.motn --clip walk -o {file}"));
        studio.run(0, &format!("bake {file} -o back.glb"));
    }
    studio.file("theirs.vmd", studio.read("samples/mmd/march.vmd"));
    studio.run(2, "bake samples/moves.motn --clip walk -o theirs.vmd").says("--force");
    studio.run(2, "bake samples/moves.motn -o all.vmd").says("--vmd");
    studio.run(0, "bake samples/moves.motn --clip turn* --onto samples/mmd/doll.pmx --vmd -o all");
    assert_eq!(studio.list("all"), ["doll@turn_left.vmd", "doll@turn_right.vmd"]);
    studio.run(2, "bake samples/moves.motn --clip walk --onto samples/characters/lanky.glb -o a.vmd").says("PMX");
}

#[test]
#[ignore = "needs the corpus"]
fn corpus_motions_play_back_on_the_corpus_models() {
    let (studio, mut worst) = (Studio::new(), 0.0f32);
    for model in ["gene.pmx", "appearance_miku.pmx", "semi_standard.pmx", "mei.pmd"] {
        for source in
            ["mocap/cmu-jumps.bvh", "mocap/bandai-run.bvh", "mocap/mixamo-crawl.bvh", "mmd/motions/wavefile.vmd"]
        {
            let (source, model) = (format!("corpus/{source}"), format!("corpus/mmd/models/{model}"));
            let (off, bytes) = round_trip(&studio, &source, None, &model, Format::Vmd);
            let vmd = Vmd::read(&bytes).unwrap();
            let share = vmd.bones.len() as f32 / vmd.bone_tracks().len() as f32 / vmd.last_frame().unwrap() as f32;
            let ik = if vmd.displays.is_empty() { "on" } else { "off" };
            println!("{source} on {model}: {off:.1} mm, {:.0}% of the keys, IK {ik}", share * 100.0);
            worst = worst.max(off);
        }
    }
    assert!(worst < 5.0);
}

#[test]
fn leg_ik_is_on_unless_it_cannot_make_the_pose() {
    let studio = Studio::new();
    let mut model = Pmx::read(&studio.read("samples/mmd/doll.pmx")).unwrap();
    model.bones.iter_mut().filter(|bone| bone.names.local.contains("ひざ")).for_each(|knee| knee.position[0] *= 0.5);
    studio.file("knock-kneed.pmx", model.to_bytes().unwrap());
    let (off, bytes) = round_trip(&studio, "samples/moves.motn", Some("walk"), "knock-kneed.pmx", Format::Vmd);
    assert!(off < 5.0 && Vmd::read(&bytes).unwrap().displays[0].ik.len() == 4, "{off} mm");
    studio.run(0, "bake samples/moves.motn --clip walk -o any.vmd");
    assert_eq!(Vmd::read(&studio.read("any.vmd")).unwrap().displays, []);
}
