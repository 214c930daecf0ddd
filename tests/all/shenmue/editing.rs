//! Banks that are copied, added to, or have one clip replaced.

use ikbake_formats::motn::{Bank, BankClip, Event, Extra, Sequence, Setup};

use crate::support::Studio;

fn records<'a>(bank: &'a Bank, clip: &'a BankClip) -> (&'a [u8], &'a Sequence, Option<&'a Extra>) {
    (&clip.name, &bank.sequences[clip.sequence].record, clip.extra.map(|extra| &bank.extras[extra].record))
}

fn read(studio: &Studio, file: &str) -> Bank {
    Bank::read(&studio.read(file)).unwrap()
}

fn place_of(bank: &Bank, name: &str) -> usize {
    bank.clips.iter().position(|clip| clip.name == name.as_bytes()).unwrap()
}

/// The places of the clips of `old` whose name, keys or events are others in `new`.
fn changed(old: &Bank, new: &Bank) -> Vec<usize> {
    assert_eq!(old.header.ids_above, new.header.ids_above);
    (0..old.clips.len()).filter(|&at| records(old, &old.clips[at]) != records(new, &new.clips[at])).collect()
}

/// The samples as a scene's bank, in which `kick` has events, plays mirrored, and shares its records with `twin`.
fn game(studio: &Studio) -> Bank {
    let mut bank = read(studio, "samples/moves.motn");
    let kick = place_of(&bank, "kick");
    let last = bank.sequences[bank.clips[kick].sequence].record.frame_count() - 1;
    let events = [0, last].map(|frame| Event::new(frame, Event::HAND_SHAPE, vec![1, 8, 0, 5, 0]).unwrap());
    bank.clips[kick].extra = Some(bank.extras.len());
    bank.extras.push(Extra::new(&[Setup::MIRROR], events.into()).into());
    bank.clips.push(BankClip { name: "twin".into(), ..bank.clips[kick].clone() });
    (bank.header.ids_above, bank.header.ids_below) = (0x1000, 0x1001 + bank.clips.len() as u16);
    bank.header.count_word = bank.header.ids_below.into();
    studio.file("game.bin", bank.to_bytes().unwrap());
    read(studio, "game.bin")
}

fn event_frames(bank: &Bank, name: &str) -> Vec<u16> {
    let extra = records(bank, &bank.clips[place_of(bank, name)]).2.unwrap();
    extra.events.iter().filter(|event| event.kind == Event::HAND_SHAPE).map(|event| event.frame).collect()
}

#[test]
fn a_bank_from_a_bank_has_the_same_records_and_ids() {
    let studio = Studio::new();
    let game = game(&studio);
    for _ in 0..2 {
        studio.run(0, "bake game.bin -o same.motn");
        assert_eq!(changed(&game, &read(&studio, "same.motn")), [0; 0]);
    }
    studio.run(0, "bake game.bin --clip kick -o one.motn");
    let one = read(&studio, "one.motn");
    assert_eq!(records(&one, &one.clips[0]), records(&game, &game.clips[place_of(&game, "kick")]));
}

#[test]
fn a_clip_is_added_with_the_next_id() {
    let studio = Studio::new();
    let game = game(&studio);
    studio.run(0, "bake game.bin samples/mmd/march.vmd -o more.motn");
    assert_eq!(changed(&game, &read(&studio, "more.motn")), [0; 0]);
    let listed = studio.run(0, "inspect more.motn --clip march --json").json();
    assert_eq!(listed["clips"][0]["id"], game.header.ids_below);
}

#[test]
fn a_replaced_clip_keeps_its_name_and_its_events_retimed() {
    let studio = Studio::new();
    let game = game(&studio);
    let kick = place_of(&game, "kick");
    studio.run(0, "bake game.bin samples/mmd/march.vmd --replace KICK -o new.motn");
    let new = read(&studio, "new.motn");
    let (name, sequence, extra) = records(&new, &new.clips[kick]);
    assert_eq!((changed(&game, &new), new.clips.len(), name), (vec![kick], game.clips.len(), &b"kick"[..]));
    assert_eq!(event_frames(&new, "kick"), [0, sequence.frame_count() - 1]);
    assert!(event_frames(&new, "kick") != event_frames(&game, "kick") && !extra.unwrap().has(Setup::MIRROR));

    // In place, by its id.
    studio.file("game.motn", studio.read("game.bin"));
    let call = format!("bake samples/mmd/march.vmd --replace {} -o game.motn", 0x1001 + kick);
    studio.run(2, &call).says("--force");
    studio.run(0, &format!("{call} --force"));
    assert_eq!(changed(&new, &read(&studio, "game.motn")), [0; 0]);

    studio.run(2, "bake game.bin samples/mmd/march.vmd --replace kikc -o a.motn").says("did you mean `kick`?");
    studio.run(2, "bake game.bin samples/moves.motn --replace kick -o a.motn").says("one clip");
    studio.run(2, "bake samples/mmd/march.vmd --replace kick -o a.motn").says("needs a bank");
}

#[test]
fn a_fitted_clip_carries_its_events() {
    let studio = Studio::new();
    let last = event_frames(&game(&studio), "kick")[1];
    studio.run(0, "bake game.bin --clip kick --family JIJ --speed 0.5 -o slow.motn");
    assert_eq!(event_frames(&read(&studio, "slow.motn"), "kick"), [0, 2 * last]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_corpus_banks_are_copied_and_edited_with_every_other_clip_kept() {
    let studio = Studio::new();
    for (file, clips, replaced) in [
        ("motion.bin", 1559, "A_WALK_L_02"),
        ("M_TAIA.BIN", 16, "YKI_YKW_AT3_TALK_CHASEYUKAWA_0100"),
        ("M_DCBN.MOTN", 13, "SYP_OJIGI_F"),
    ] {
        let file = format!("corpus/motn/{file}");
        let bank = read(&studio, &file);
        assert_eq!((bank.clips.len(), bank.to_bytes().unwrap()), (clips, studio.read(&file)));
        studio.run(0, &format!("bake {file} -o same.motn"));
        assert_eq!(changed(&bank, &read(&studio, "same.motn")), [0; 0]);
        studio.run(0, &format!("bake {file} corpus/mocap/cmu-walk.bvh --replace {replaced} -o new.motn"));
        assert_eq!(changed(&bank, &read(&studio, "new.motn")), [place_of(&bank, replaced)]);
        studio.run(0, &format!("bake new.motn --clip {replaced} -o new.glb"));
    }
}
