//! The jobs that are timed.

/// One job. Its paths start with `samples/`, `corpus/` or `made/`.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub subcommand: &'static str,
    /// A file or a folder.
    pub source: &'static str,
    /// How many copies of the source there are.
    pub copies: usize,
    pub clips: &'static str,
    pub onto: Option<&'static str>,
    pub model: Option<&'static str>,
    /// In the folder of outputs, or that folder itself.
    pub output: &'static str,
    /// More lines of its job file.
    pub settings: &'static str,
}

fn bake(name: &'static str, source: &'static str) -> Case {
    Case { name, subcommand: "bake", source, copies: 1, clips: "", onto: None, model: None, output: "", settings: "" }
}

fn onto(name: &'static str, source: &'static str, character: &'static str) -> Case {
    Case { onto: Some(character), ..bake(name, source) }
}

/// Those that need no corpus. The solver was tuned on none of the `made` takes.
pub fn own() -> Vec<Case> {
    let (moves, lanky) = ("samples/moves.motn", "samples/characters/lanky.glb");
    let long = |name, output, settings| Case { output, settings, ..onto(name, "made/long.bvh", lanky) };
    vec![
        Case { clips: "walk", ..onto("Sample walk onto 3 characters", moves, "samples/characters") },
        onto("Pose script on rig text", "samples/scripts/lift.pose", "samples/rigs/crane.rig"),
        Case { subcommand: "rig", ..bake("Rig text, made canonical", "samples/rigs/snake.rig") },
        onto("Creature onto creature", "samples/creatures/hound.glb", "samples/creatures/marten.glb"),
        onto("100 random takes of 10 s onto a character", "made/takes", lanky),
        Case { copies: 10, ..onto("1,000 such takes", "made/takes", lanky) },
        long("1 random take of 10 minutes", "", ""),
        long("The same, mirrored, with root motion", "", "mirror = true\ntravel = 'root'"),
        long("The same, made a loop", "", "edit.make-loop = true"),
        long("The same, compressed", "", "bake.compress = 'meshopt'"),
        long("The same, as FBX", "take.fbx", ""),
        long("The same, as BVH", "take.bvh", ""),
        Case { onto: None, ..long("The same, as VMD", "take.vmd", "") },
    ]
}

pub fn on_corpus() -> Vec<Case> {
    let (bank, walk, male) = ("corpus/motn/motion.bin", "A_WALK_L_02", "corpus/characters/m2m-male.glb");
    let (take, vrm) = ("corpus/mocap/cmu-walk.bvh", "corpus/characters/vrm0-godette.vrm");
    let (dances, dance) = ("corpus/mmd/motions", "corpus/mmd/motions/suki_yuki_maji_magic.vmd");
    let (pmx, knight) = ("corpus/mmd/models/gene.pmx", "corpus/characters/kaykit-knight.glb");
    let stiff = "no-physics = true";
    let preview = |name, output| Case {
        subcommand: "preview",
        clips: walk,
        output,
        ..onto(name, bank, "corpus/characters/xbot.glb")
    };
    vec![
        Case { subcommand: "inspect", ..bake("Bank, inspect", bank) },
        bake("Bank on its own rigs", bank),
        onto("Bank onto a character", bank, male),
        Case { copies: 10, ..onto("10 banks onto a character", bank, male) },
        Case { settings: stiff, ..onto("Bank onto a PMX model", bank, pmx) },
        Case { subcommand: "snapshot", ..bake("Bank, snapshot", bank) },
        Case { subcommand: "snapshot --check", ..bake("Bank, snapshot check", bank) },
        Case { clips: walk, ..onto("Walk onto all characters", bank, "corpus/characters") },
        preview("Walk, preview sheet", "walk.png"),
        preview("Walk, preview GIF", "walk.gif"),
        onto("1 BVH take onto a character", take, male),
        Case { copies: 100, ..onto("100 BVH takes onto a character", take, male) },
        Case { output: "take.motn", ..bake("1 BVH take to a bank", take) },
        onto("76 glTF clips onto a character", knight, male),
        Case { copies: 10, ..onto("760 glTF clips onto a character", knight, male) },
        onto("1 VRM Animation onto a VRM", "corpus/mocap/idle-loop.vrma", vrm),
        onto("1 Mixamo clip onto its FBX character", "corpus/fbx/mixamo_walk.fbx", "corpus/fbx/mixamo_character.fbx"),
        onto("1 long VMD onto a VRM", dance, vrm),
        Case { settings: "springs = true", ..onto("The same with springs", dance, vrm) },
        Case { model: Some(pmx), settings: stiff, ..bake("1 long VMD on a PMX model", dance) },
        Case { model: Some(pmx), ..bake("The same with physics", dance) },
        Case { model: Some("corpus/mmd/models/mei.pmd"), settings: stiff, ..bake("All VMDs on a PMD model", dances) },
        Case { settings: "bake.vrma = true", ..bake("All VMDs to VRM Animation", dances) },
        Case { copies: 10, settings: "bake.vrma = true", ..bake("10 times those", dances) },
    ]
}
