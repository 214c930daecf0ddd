//! Seeded BVH takes, of figures with random proportions that sway and wander.

use std::f32::consts::TAU;

use fastrand::Rng;
use ikbake_formats::bvh::{Axis, Bvh, Channel, Header, Joint};

const RATE: f32 = 60.0;

/// The text of a take.
pub fn random(seed: u64, seconds: usize) -> String {
    let mut random = Rng::with_seed(seed);
    let joints = skeleton(&mut random);
    // Two waves for each channel: their size in degrees or centimetres, their frequency and their phase.
    let waves: Vec<[[f32; 3]; 2]> = (0..3 + 3 * joints.len())
        .map(|_| [8.0, 3.0].map(|size| [size * random.f32(), 0.1 + random.f32(), TAU * random.f32()]))
        .collect();
    let frames = seconds * RATE as usize;
    let values = (0..frames).flat_map(|frame| {
        waves.iter().enumerate().map(move |(channel, waves)| {
            let wave = |&[size, hertz, phase]: &[f32; 3]| size * (TAU * hertz * frame as f32 / RATE + phase).sin();
            let value = waves.iter().map(wave).sum::<f32>() + if channel == 1 { 92.0 } else { 0.0 };
            (value * 1e4).round() / 1e4
        })
    });
    let header = Header { joints, declared_frames: frames, frame_time: f64::from(RATE).recip() };
    Bvh { values: values.collect(), header, dropped_last_row: false }.to_string()
}

fn skeleton(random: &mut Rng) -> Vec<Joint> {
    let axes = [Axis::X, Axis::Y, Axis::Z];
    let mut joints = vec![Joint {
        channels: [axes.map(Channel::Position), axes.map(Channel::Rotation)].concat(),
        ..Joint::default()
    }];
    let mut branch = |mut parent: usize, offsets: &[[f32; 3]], scale: [f32; 3]| {
        for offset in offsets {
            let (offset, channels) =
                (std::array::from_fn(|axis| offset[axis] * scale[axis]), axes.map(Channel::Rotation));
            let name = format!("joint{}", joints.len());
            joints.push(Joint { name, parent: Some(parent), offset, channels: channels.into(), end_sites: Vec::new() });
            parent = joints.len() - 1;
        }
        parent
    };
    let [legs, trunk, arms] = [(); 3].map(|()| 0.85 + 0.3 * random.f32());
    for side in [1.0, -1.0] {
        branch(0, &[[9.0, -4.0, 0.0], [0.0, -41.0, 1.0], [0.0, -40.0, -1.0], [0.0, -6.0, 13.0]], [side, legs, 1.0]);
    }
    let chest = branch(0, &[[0.0, 12.0, 0.0]; 3], [1.0, trunk, 1.0]);
    branch(chest, &[[0.0, 16.0, 0.0], [0.0, 10.0, 0.0]], [1.0; 3]);
    for side in [1.0, -1.0] {
        branch(
            chest,
            &[[4.0, 11.0, 0.0], [13.0, 0.0, 0.0], [28.0, 0.0, 0.0], [25.0, 0.0, 0.0]],
            [side * arms, 1.0, 1.0],
        );
    }
    joints
}
