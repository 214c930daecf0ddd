//! The hierarchy and timing of a BVH file.

use super::{Channel, Header, Joint, MAX_CHANNELS, MAX_JOINTS, OPENING};
use crate::Result;
use crate::text::{Scanner, is_blank, is_line_end};

pub(super) fn read(text: &mut Scanner) -> Result<Header> {
    // The format has no comments, but some exporters sign their files.
    while text.accept("#") || text.accept("//") {
        text.take_until(is_line_end);
    }
    text.expect(OPENING)?;
    let joints = joints(text)?;
    text.expect("Frames")?;
    text.accept(":");
    let declared_frames = text.count("the number of frames")?;
    text.expect("Frame Time")?;
    text.accept(":");
    let frame_time: f64 = text.number(b' ')?;
    if frame_time < 0.0 || (frame_time == 0.0 && declared_frames > 1) {
        return Err(text.error(format!("the frame time is {frame_time}; it must be the seconds between frames")));
    }
    Ok(Header { joints, declared_frames, frame_time })
}

/// Reads every root and the `MOTION` after them. Parent links stand in for a call stack.
fn joints(text: &mut Scanner) -> Result<Vec<Joint>> {
    text.expect("ROOT")?;
    let mut joints = vec![joint(text, None)?];
    let mut open = Some(0);
    loop {
        if text.accept(if open.is_some() { "JOINT" } else { "ROOT" }) {
            if joints.len() == MAX_JOINTS {
                return Err(text.error(format!("there are more than {MAX_JOINTS} joints, which is the limit")));
            }
            joints.push(joint(text, open)?);
            open = Some(joints.len() - 1);
        } else if let Some(current) = open {
            if text.accept("}") {
                open = joints[current].parent;
            } else if text.accept("End Site") {
                name_and_brace(text)?;
                joints[current].end_sites.push(offset(text)?);
                text.expect("}")?;
            } else {
                return Err(text.expected("`JOINT`, `End Site` or `}`"));
            }
        } else if text.accept("MOTION") {
            return Ok(joints);
        } else if !text.accept(OPENING) {
            return Err(text.expected("`MOTION` or another `ROOT`"));
        }
    }
}

/// Reads a joint up to its children.
fn joint(text: &mut Scanner, parent: Option<usize>) -> Result<Joint> {
    let name = name_and_brace(text)?.to_owned();
    let before_offset = channels(text)?;
    let offset = offset(text)?;
    let channels = if before_offset.is_empty() { channels(text)? } else { before_offset };
    Ok(Joint { name, parent, offset, channels, end_sites: Vec::new() })
}

/// A name runs to the end of its line or to the brace that opens its body, so it can hold spaces.
fn name_and_brace<'a>(text: &mut Scanner<'a>) -> Result<&'a str> {
    text.skip_blanks();
    let rest = text.rest();
    let opens_body = |at: usize| {
        rest.as_bytes().get(at + 1).is_none_or(|&next| is_blank(next)) || text.ahead(at + 1).accept("OFFSET")
    };
    let end = rest.bytes().enumerate().position(|(at, byte)| is_line_end(byte) || (byte == b'{' && opens_body(at)));
    let name = &rest[..end.unwrap_or(rest.len())];
    *text = text.ahead(name.len());
    text.expect("{")?;
    Ok(name.trim_end())
}

fn offset(text: &mut Scanner) -> Result<[f32; 3]> {
    text.expect("OFFSET")?;
    Ok([coordinate(text)?, coordinate(text)?, coordinate(text)?])
}

/// As in the frames, a minus sign may follow it with no blank between them.
fn coordinate(text: &mut Scanner) -> Result<f32> {
    text.skip_blanks();
    match fast_float2::parse_partial::<f32, _>(text.rest()) {
        Ok((value, length)) if value.is_finite() && text.rest()[length..].starts_with('-') => {
            *text = text.ahead(length);
            Ok(value)
        }
        _ => text.number(b' '),
    }
}

fn channels(text: &mut Scanner) -> Result<Vec<Channel>> {
    if !text.accept("CHANNELS") {
        return Ok(Vec::new());
    }
    let count = text.count("the number of channels")?;
    if count > MAX_CHANNELS {
        return Err(text.error(format!("a joint has {count} channels; the limit is {MAX_CHANNELS}")));
    }
    let channel = |_| {
        let found = Channel::ALL.into_iter().find(|channel| text.accept(channel.keyword()));
        found.ok_or_else(|| text.expected("a channel such as `Xposition` or `Zrotation`"))
    };
    (0..count).map(channel).collect()
}
