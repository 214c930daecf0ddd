//! Reading and writing BVH.

mod damage;

use ikbake_formats::bvh::{Axis, Bvh, Channel, Header, MAX_JOINTS};
use ikbake_formats::{Kind, Place};

const HEAD: &str = "HIERARCHY
ROOT rig:Hips
{
 OFFSET 0 1.5 0
 CHANNELS 3 Zrotation Yposition Xposition
 JOINT Left Leg
 {
  OFFSET 0.25 0 0
  CHANNELS 1 Xrotation
  End Site
  {
   OFFSET 0 -1 0
  }
 }
}
MOTION
Frames: 3
Frame Time: 0.04
";
const ROWS: &str = "1 2 3 4\n5 6 7 8\n9 10 11 -0.5\n";

fn clean() -> String {
    format!("{HEAD}{ROWS}")
}

fn read(text: &str) -> Bvh {
    Bvh::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error} in {text:?}"))
}

#[test]
fn reads_joints_and_frames() {
    let take = read(&clean());
    let [hips, leg] = &take.header.joints[..] else { panic!("not two joints") };
    assert_eq!((&*hips.name, hips.parent, hips.offset), ("rig:Hips", None, [0.0, 1.5, 0.0]));
    assert_eq!(hips.channels, [Channel::Rotation(Axis::Z), Channel::Position(Axis::Y), Channel::Position(Axis::X)]);
    assert_eq!((&*leg.name, leg.parent, &*leg.end_sites), ("Left Leg", Some(0), &[[0.0, -1.0, 0.0]][..]));
    assert_eq!((take.header.frame_time, take.frame_count()), (0.04, 3));
    assert_eq!(take.frames().last().unwrap(), [9.0, 10.0, 11.0, -0.5]);
    assert_eq!(Header::read(format!("{HEAD}not parsed").as_bytes()).unwrap(), take.header);
}

#[test]
fn ways_of_saving_give_the_same_take() {
    let text = clean();
    let variants = [
        text.replace('\n', "\r\n"),
        text.replace('\n', "\r"),
        text.replacen('\n', "\r\n", 9),
        text.replace('\n', " \t\n\n"),
        text.replace('\n', " ").replace(" 1 2 3", "\n1 2 3"),
        text.replace(' ', "\t").replace("Left\tLeg", "Left Leg"),
        text.replace("\n{", "{").replace("\n {", " {").replace("\n  {", " {"),
        text.to_lowercase().replace("rig:hips", "rig:Hips").replace("left leg", "Left Leg"),
        text.replace("Frames: ", "FRAMES :").replace("Time: 0.04", "Time:.04"),
        text.replace("-0.5", "-5E-001").replace("1.5", "+15e-1").replace("10", "1.e+1"),
        format!("\u{feff}\n{}", text.trim_end()),
        format!("{text}\x1a"),
        format!("{HEAD}1 2 3\n4\n5 6 7\n8\n9 10 11\n-0.5\n"),
        format!("{HEAD}1 2 3 4 5 6 7\n8 9 10 11 -0.5\n"),
        read(&text).to_string(),
    ];
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in variants.into_iter().map(String::into_bytes).chain([utf16]) {
        assert_eq!(Bvh::read(&file), Ok(read(&text)), "{:?}", String::from_utf8_lossy(&file));
        assert_eq!(Kind::of(&file), Some(Kind::Bvh));
    }
}

#[test]
fn a_second_root_adds_columns() {
    let head = HEAD.replace("MOTION", "ROOT Prop { OFFSET 0 0 0 CHANNELS 1 Yrotation }\nMOTION");
    let take = read(&format!("{head}1 2 3 4 5\n"));
    assert_eq!(take.header.joints.iter().map(|joint| joint.parent).collect::<Vec<_>>(), [None, Some(0), None]);
    assert_eq!(read(&take.to_string()).header.joints, take.header.joints);
}

#[test]
fn a_wrong_frame_count_is_data() {
    for declared in [0, 2, 4, usize::MAX] {
        let take = read(&clean().replace("Frames: 3", &format!("Frames: {declared}")));
        assert_eq!((take.header.declared_frames, take.frame_count(), take.dropped_last_row), (declared, 3, false));
    }
}

#[test]
fn a_cut_row_is_dropped_and_reported() {
    for ending in ["9 10", "9 10\n", "9 10 11 -", "9 1e", "-"] {
        let take = read(&format!("{HEAD}1 2 3 4\n5 6 7 8\n{ending}"));
        assert_eq!((take.values.len(), take.dropped_last_row), (8, true), "{ending}");
    }
}

#[test]
fn errors_name_the_line() {
    let faults = [
        ("5 6 7 8", "5 6 7", 20),
        ("5 6 7 8\n9", "5 6 7\n8 9", 20),
        ("-0.5", "-0.5 1", 21),
        ("-0.5", "-0,5", 21),
        ("6", "nan", 20),
        ("6", "1e99", 20),
        (ROWS, "1 2\n3 4\n5 6\n", 19),
        ("Xrotation", "Wrotation", 9),
        ("0.25 0 0", "0.25 0 x", 8),
        ("0.04", "0", 18),
        ("}\nMOTION", "MOTION", 15),
    ];
    for (from, to, line) in faults {
        for line_end in ["\n", "\r\n", "\r"] {
            let error = Bvh::read(clean().replace(from, to).replace('\n', line_end).as_bytes()).unwrap_err();
            assert_eq!(error.place, Place::Line(line), "{error}");
        }
    }
}

#[test]
fn joints_nest_up_to_the_limit() {
    let chain = |depth: usize| {
        let (open, close) = ("JOINT b { OFFSET 0 0 0\n".repeat(depth - 1), "}".repeat(depth));
        format!("HIERARCHY ROOT a {{ OFFSET 0 0 0\n{open}{close} MOTION Frames: 0 Frame Time: 1")
    };
    assert_eq!(read(&read(&chain(MAX_JOINTS)).to_string()).header.joints.len(), MAX_JOINTS);
    assert!(Bvh::read(chain(MAX_JOINTS + 1).as_bytes()).unwrap_err().message.contains("limit"));
}

#[test]
fn damage_gives_whole_frames_or_a_line() {
    let file = clean().into_bytes();
    for damaged in (0..file.len()).map(|length| file[..length].to_vec()).chain(damage::mutations(&file)) {
        match Bvh::read(&damaged) {
            Ok(take) => assert_eq!(take.values.len(), take.frame_count() * take.header.channel_count()),
            Err(error) => assert!(matches!(error.place, Place::Line(_)), "{error}"),
        }
    }
}

#[test]
fn a_long_take_keeps_its_order_and_its_line_numbers() {
    let header = "HIERARCHY\r\nROOT a\r\n{\r\nOFFSET 0 0 0\r\nCHANNELS 2 Xposition Yposition\r\n}\r\nMOTION\r\n";
    let rows: String = (0..60_000).map(|frame| format!("{frame} -{frame}.5\r\n")).collect();
    let text = format!("{header}Frames: 60000\r\nFrame Time: 0.01\r\n{rows}");
    let take = Bvh::read(text.as_bytes()).unwrap();
    assert_eq!(take.frame_count(), 60_000);
    assert!(take.frames().enumerate().all(|(frame, row)| row == [frame as f32, -0.5 - frame as f32]));
    let error = Bvh::read(text.replace("\n55000 ", "\nx ").as_bytes()).unwrap_err();
    assert!(error.to_string().contains("line 55010"), "{error}");
}

#[test]
fn a_minus_sign_needs_no_blank_before_it() {
    let spaced = clean().replace("5 6 7", "5e-1 -6 -7E-1");
    let glued = spaced.replace(" -", "-");
    assert!(glued.contains("OFFSET 0-1 0") && glued.contains("5e-1-6-7E-1"));
    assert_eq!(Bvh::read(glued.as_bytes()).unwrap(), Bvh::read(spaced.as_bytes()).unwrap());
}
