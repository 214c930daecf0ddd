//! `ikbake inspect`.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use ikbake::batch::{InspectOptions, inspect};
use ikbake::{ClipSummary, CreatureSummary, Inspection, Result, RigSummary, RigTextSummary, printable};

use super::Status;
use super::job::AccessArgument;
use super::print::{self, count, or_dash, thousandths};

/// List a file's clips, rigs, goals and events, or a character's joints and bone map
#[derive(clap::Args)]
pub struct Arguments {
    /// A file of clips, or a character
    file: PathBuf,

    /// List only the clips whose names match, or that have this id; `*` and `?` are wildcards. May be repeated
    #[arg(long = "clip", value_name = "GLOB")]
    select: Vec<String>,

    /// Print JSON, not tables
    #[arg(long)]
    json: bool,

    /// Also write what was found as a new profile, to edit and pass to `bake --profile`
    #[arg(long, value_name = "TOML")]
    profile: Option<PathBuf>,

    /// Let the profile replace an existing file
    #[arg(long, requires = "profile")]
    force: bool,

    #[command(flatten)]
    access: AccessArgument,
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let mut options = InspectOptions::default();
    (options.select, options.profile, options.access) = (arguments.select, arguments.profile, arguments.access.into());
    options.force = arguments.force;
    let inspection = inspect(super::wildcards::one(&arguments.file)?, &options)?;
    if arguments.json {
        print::json(&inspection)?;
    } else {
        print::data(&describe(&inspection))?;
    }
    print::problems("warning", &inspection.warnings);
    print::problems("error", &inspection.errors);
    options.profile.iter().for_each(|path| print::message(&format!("Wrote {}.", path.display())));
    Ok(Status::of(&inspection.errors))
}

fn describe(inspection: &Inspection) -> String {
    let mut sections = vec![format!("{}\n", inspection.format)];
    match &inspection.rigs[..] {
        [rig] if inspection.is_character || inspection.bvh.is_some() => {
            sections.extend([joint_table(rig), body_line(rig)])
        }
        [] => {}
        rigs => sections.push(rig_table(rigs, &inspection.clips)),
    }
    sections.extend(inspection.terms.iter().map(|terms| printable(&terms.to_string()) + "\n"));
    sections.extend(inspection.rig_text.iter().map(rig_text_lines));
    if let Some(settings) = &inspection.bvh {
        sections.push(format!("Read as follows; a profile can change each:\n  {}\n", settings.lines().join("\n  ")));
    }
    if !inspection.clips.is_empty() {
        sections.extend([clip_table(&inspection.clips), format!("{}.\n", count(inspection.clips.len(), "clip"))]);
    }
    sections.join("\n")
}

fn rig_text_lines(rig: &RigTextSummary) -> String {
    let answer =
        |fault: &Option<String>| fault.as_ref().map_or("yes".into(), |fault| format!("no; {}", printable(fault)));
    format!(
        "Rig `{}` of {}.\nAdmissible: {}\nPlanar: {}\nCanonical: {}\n",
        printable(&rig.name),
        count(rig.bones, "bone"),
        answer(&rig.not_admissible),
        if rig.planar { "yes" } else { "no" },
        answer(&rig.not_canonical)
    )
}

fn body_line(rig: &RigSummary) -> String {
    if let Some(CreatureSummary { up, facing, legs, leg_length, floor, .. }) = &rig.creature {
        let (legs, floor) = (count(*legs, "leg"), thousandths(*floor));
        return format!(
            "A creature with {legs}: up {up}, facing {facing}, legs {leg_length:.3} long, soles at {floor}.\n"
        );
    }
    match &rig.humanoid {
        Some(body) => format!(
            "A humanoid of {}: up {}, facing {}, legs {:.3} long, soles at {}, 1 unit about {} m.\n",
            count(body.bones.len(), "bone"),
            body.up,
            body.facing,
            body.leg_length,
            thousandths(body.floor),
            body.metres_per_unit
        ),
        None => format!("Not mapped: {}\n", printable(rig.not_humanoid.as_deref().unwrap_or_default())),
    }
}

fn joint_table(rig: &RigSummary) -> String {
    let mut depths = HashMap::new();
    let chains = rig.creature.iter().flat_map(|body| &body.chains);
    let mut chain_of: HashMap<_, _> =
        chains.flat_map(|(name, joints)| joints.iter().map(|&it| (it, name.clone()))).collect();
    let rows = rig.joints.iter().map(|joint| {
        let depth = joint.parent.and_then(|parent| depths.get(&parent)).map_or(0, |depth| depth + 1);
        depths.insert(joint.index, depth);
        let [x, y, z] = joint.position.map(thousandths);
        [
            joint.index.to_string(),
            " ".repeat(depth) + &joint.name,
            joint.bone.map(|bone| bone.to_string()).or(chain_of.remove(&joint.index)).unwrap_or_default(),
            x,
            y,
            z,
        ]
    });
    print::table([">Node", "Joint", "Bone", ">X", ">Y", ">Z"], rows)
}

fn rig_table(rigs: &[RigSummary], clips: &[ClipSummary]) -> String {
    let rows = rigs.iter().map(|rig| {
        let leg_length =
            rig.humanoid.as_ref().map(|it| it.leg_length).or(rig.creature.as_ref().map(|it| it.leg_length));
        let body = match (&rig.humanoid, &rig.creature) {
            (Some(_), _) => "humanoid",
            (_, Some(_)) => "creature",
            _ => "other",
        };
        [
            rig.name.clone(),
            body.into(),
            rig.joints.len().to_string(),
            or_dash(leg_length.map(|length| format!("{length:.3}"))),
            clips.iter().filter(|clip| clip.rig.as_ref() == Some(&rig.name)).count().to_string(),
        ]
    });
    print::table(["Rig", "Body", ">Joints", ">Leg m", ">Clips"], rows)
}

fn clip_table(clips: &[ClipSummary]) -> String {
    let rows = clips.iter().map(|clip| {
        let mut events = BTreeMap::<&str, usize>::new();
        clip.events.iter().for_each(|event| *events.entry(&event.kind).or_default() += 1);
        [
            or_dash(clip.id),
            clip.name.clone(),
            format!("{}{}", clip.kind, if clip.looping { ", loop" } else { "" }),
            or_dash(clip.rig.as_ref()),
            or_dash(clip.frames),
            or_dash(clip.seconds.map(|seconds| format!("{seconds:.2}"))),
            clip.goals.join(" "),
            events.iter().map(|(kind, number)| format!("{kind} ×{number}")).collect::<Vec<_>>().join(", "),
        ]
    });
    print::table([">Id", "Clip", "Kind", "Rig", ">Frames", ">Seconds", "Goals", "Events"], rows)
}
