//! What the morphs of one convention are in the others.
//!
//! The weights are model-labelled. MMD's morphs move one feature each, and VRM's emotions the whole face, so those
//! stand in at low weights, where they do not fight the lips.

/// One look of a face. A cell lists morphs with their weights, which are 1 unless given, and `*` stands for both sides.
/// Cells are, in the order in which they are tried: MMD, VRoid, Oculus, VRChat, ARKit, Character Creator, and VRM 1.0.
pub(super) type Row = [&'static str; 7];

pub(super) const MMD: usize = 0;
pub(super) const VRM: usize = 6;
/// This many rows at the top shape the lips for speech.
pub(super) const VISEMES: usize = 7;

/// A morph means the first row in which it is a cell by itself.
#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    ["あ", "Fcl_MTH_A", "viseme_aa", "vrc.v_aa", "jawOpen 0.7", "V_Open, V_Lip_Open 0.5", "aa"],
    ["あ２", "Fcl_MTH_A", "viseme_aa", "vrc.v_aa", "jawOpen 0.7", "V_Open, V_Lip_Open 0.5", "aa"],
    ["い", "Fcl_MTH_I", "viseme_I", "vrc.v_ih", "mouthStretch* 0.5, mouthLowerDown* 0.4, jawOpen 0.1", "V_Wide 0.8, V_Lip_Open 0.4", "ih"],
    ["う", "Fcl_MTH_U", "viseme_U", "vrc.v_ou", "mouthPucker 0.8, mouthFunnel 0.3", "V_Tight_O", "ou"],
    ["え", "Fcl_MTH_E", "viseme_E", "vrc.v_e", "jawOpen 0.35, mouthStretch* 0.4", "V_Wide 0.5, V_Open 0.5", "ee"],
    ["お", "Fcl_MTH_O", "viseme_O", "vrc.v_oh", "jawOpen 0.45, mouthFunnel 0.7", "V_Tight_O 0.6, V_Open 0.6", "oh"],
    ["ん", "Fcl_MTH_Close", "viseme_PP 0.6", "vrc.v_pp 0.6", "mouthPress* 0.4", "V_Explosive 0.6", ""],

    ["まばたき", "Fcl_EYE_Close", "", "vrc.blink_*", "eyeBlink*", "Eye_Blink_*", "blink"],
    ["ウィンク２", "Fcl_EYE_Close_L", "", "vrc.blink_left", "eyeBlinkLeft", "Eye_Blink_L", "blinkLeft"],
    ["ウィンク２右", "Fcl_EYE_Close_R", "", "vrc.blink_right", "eyeBlinkRight", "Eye_Blink_R", "blinkRight"],
    ["ウィンク", "Fcl_EYE_Joy_L", "", "vrc.blink_left", "eyeBlinkLeft, cheekSquintLeft 0.6", "Eye_Blink_L, Cheek_Raise_L 0.6", "blinkLeft"],
    ["ウィンク右", "Fcl_EYE_Joy_R", "", "vrc.blink_right", "eyeBlinkRight, cheekSquintRight 0.6", "Eye_Blink_R, Cheek_Raise_R 0.6", "blinkRight"],
    ["笑い", "Fcl_EYE_Joy", "", "vrc.blink_*", "eyeBlink* 0.9, cheekSquint* 0.6", "Eye_Blink_* 0.9, Cheek_Raise_* 0.6", "blink"],
    ["なごみ", "Fcl_EYE_Close", "", "vrc.blink_*", "eyeBlink*", "Eye_Blink_*", "blink"],
    ["はぅ", "Fcl_EYE_Close", "", "vrc.blink_*", "eyeBlink*, eyeSquint*", "Eye_Blink_*, Eye_Squint_*", "blink"],
    ["じと目", "Fcl_EYE_Sorrow 0.6", "", "vrc.blink_* 0.3", "eyeBlink* 0.35", "Eye_Blink_* 0.35", "blink 0.3"],
    ["びっくり", "Fcl_EYE_Spread", "", "", "eyeWide*", "Eye_Wide_*", "surprised 0.4"],
    ["瞳小", "Fcl_EYE_Surprised 0.5", "", "", "", "", ""],

    ["困る", "Fcl_BRW_Sorrow", "", "", "browInnerUp", "Brow_Raise_Inner_*", "sad 0.4"],
    ["怒り", "Fcl_BRW_Angry", "", "", "browDown*", "Brow_Drop_*, Brow_Compress_* 0.5", "angry 0.5"],
    ["真面目", "Fcl_BRW_Angry 0.5", "", "", "browDown* 0.4", "Brow_Drop_* 0.4", "angry 0.2"],
    ["にこり", "Fcl_BRW_Fun", "", "", "browOuterUp* 0.4", "Brow_Raise_Outer_* 0.4", "relaxed 0.3"],
    ["上", "Fcl_BRW_Surprised", "", "", "browOuterUp*, browInnerUp 0.7", "Brow_Raise_Outer_*, Brow_Raise_Inner_* 0.7", ""],
    ["下", "Fcl_BRW_Angry 0.3, Fcl_BRW_Sorrow 0.3", "", "", "browDown* 0.6", "Brow_Drop_* 0.6", ""],

    ["にやり", "Fcl_MTH_Fun", "", "", "mouthSmile* 0.6", "Mouth_Smile_* 0.6", "relaxed 0.4"],
    ["∧", "Fcl_MTH_Angry", "", "", "mouthFrown* 0.7, mouthShrugLower 0.4", "Mouth_Frown_* 0.7, Mouth_Shrug_Lower 0.4", ""],
    ["ω", "Fcl_MTH_Fun 0.5", "", "", "mouthSmile* 0.3, mouthPucker 0.3", "Mouth_Smile_* 0.3, V_Tight_O 0.2", ""],

    ["笑い, にこり, にやり 0.6", "Fcl_ALL_Joy", "", "", "mouthSmile*, cheekSquint* 0.6, eyeSquint* 0.5", "Mouth_Smile_*, Cheek_Raise_* 0.6", "happy"],
    ["怒り, ∧ 0.5", "Fcl_ALL_Angry", "", "", "browDown*, mouthFrown* 0.5", "Brow_Drop_*, Mouth_Frown_* 0.5", "angry"],
    ["困る, じと目 0.3", "Fcl_ALL_Sorrow", "", "", "browInnerUp, mouthFrown* 0.5", "Brow_Raise_Inner_*, Mouth_Frown_* 0.5", "sad"],
    ["にこり, にやり", "Fcl_ALL_Fun", "", "", "mouthSmile* 0.6, browOuterUp* 0.4", "Mouth_Smile_* 0.6, Brow_Raise_Outer_* 0.4", "relaxed"],
    ["びっくり, 上 0.7", "Fcl_ALL_Surprised", "", "", "eyeWide*, browOuterUp*, browInnerUp 0.7", "Eye_Wide_*, Brow_Raise_Outer_*", "surprised"],
];

/// The presets that VRM 0.x calls otherwise, after their names in 1.0.
pub(super) const OLD_PRESETS: [(&str, &str); 8] = [
    ("aa", "a"),
    ("ih", "i"),
    ("ou", "u"),
    ("ee", "e"),
    ("oh", "o"),
    ("happy", "joy"),
    ("sad", "sorrow"),
    ("relaxed", "fun"),
];

/// The morphs of a cell, with their weights.
pub(super) fn morphs(cell: &str) -> Vec<(String, f32)> {
    let mut morphs = Vec::new();
    for entry in cell.split(", ").filter(|entry| !entry.is_empty()) {
        let (name, weight) = entry.split_once(' ').unwrap_or((entry, "1"));
        let sides: &[&str] = if name.ends_with('*') { &["Left", "Right"] } else { &[""] };
        let weight = weight.parse().expect("the table's weights are numbers");
        morphs.extend(sides.iter().map(|side| (name.replace('*', side), weight)));
    }
    morphs
}
