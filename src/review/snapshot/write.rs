//! A snapshot as text.

use std::fmt;

use super::{
    ANGLE_DECIMALS, Header, LENGTH_DECIMALS, Location, REST_DECIMALS, Snapshot, Track, VERSION, WEIGHT_DECIMALS, skin,
    track,
};
use crate::error::quoted;

/// Appends fixed-point numbers, each after a space.
fn push_numbers<const N: usize>(text: &mut String, numbers: &[i64; N], decimals: [u32; N]) {
    let mut digits = itoa::Buffer::new();
    for (number, decimals) in numbers.iter().zip(decimals) {
        let (size, unit) = (number.unsigned_abs(), 10u64.pow(decimals));
        text.push_str(if *number < 0 { " -" } else { " " });
        text.push_str(digits.format(size / unit));
        text.push('.');
        text.push_str(&digits.format(unit + size % unit)[1..]);
    }
}

fn push_row<const N: usize>(text: &mut String, label: &str, row: &[i64; N], decimals: [u32; N]) {
    text.push_str(label);
    push_numbers(text, row, decimals);
    text.push('\n');
}

fn push_track<const N: usize>(text: &mut String, label: &str, track: &Track<N>, decimals: u32) {
    let mut digits = itoa::Buffer::new();
    for (frame, rows) in track.lines() {
        text.extend([label, if track.0.len() == 1 { "all" } else { digits.format(frame) }]);
        push_numbers(text, &rows[0], [decimals; N]);
        track::pack(text, rows);
        text.push('\n');
    }
}

fn write_subject(f: &mut fmt::Formatter<'_>, header: &Header) -> fmt::Result {
    writeln!(f, "source {}\nclip {}", quoted(&header.source), quoted(&header.clip))?;
    if let Some(character) = &header.onto {
        writeln!(f, "onto {}", quoted(character))?;
    }
    if header.joined {
        writeln!(f, "joined")?;
    }
    for (label, location) in [("source-at", &header.source_location), ("onto-at", &header.onto_location)] {
        if let Some(Location { file, root }) = location {
            writeln!(f, "{label} [{}, {}]", quoted(file), quoted(root))?;
        }
    }
    Ok(())
}

impl fmt::Display for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "ikbake snapshot {VERSION}")?;
        write_subject(f, &self.header)?;
        if let Some(release) = &self.release {
            writeln!(f, "release {}", quoted(release))?;
        }
        writeln!(f, "frames {}\nrate {}", self.frames, self.rate)?;
        writeln!(
            f,
            "# Lengths are in mm, and turns are an axis times degrees. Letters pack the frames between lines."
        )?;
        let mut text = String::new();
        for joint in &self.joints {
            text.clear();
            text.extend(["\njoint ", &quoted(&joint.name), "\n"]);
            text.extend(joint.parent.map(|parent| format!("under {}\n", quoted(&self.joints[parent].name))));
            push_row(&mut text, "rest", &joint.rest, REST_DECIMALS);
            if let Some(shape) = &joint.skin {
                push_row(&mut text, "skin", shape, skin::DECIMALS);
            }
            push_track(&mut text, "turn ", &joint.turns, ANGLE_DECIMALS);
            push_track(&mut text, "shift ", &joint.shifts, LENGTH_DECIMALS);
            f.write_str(&text)?;
        }
        for (name, weights) in &self.morphs {
            text = format!("\nmorph {}\n", quoted(name));
            push_track(&mut text, "", weights, WEIGHT_DECIMALS);
            f.write_str(&text)?;
        }
        writeln!(f, "\nchecksum {:08x}", self.checksum())
    }
}
