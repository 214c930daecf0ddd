//! A solved clip as flat arrays.

use ikbake::SolvedClip;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

/// It becomes a dictionary. Its joints are those that appear in outputs.
#[derive(IntoPyObject)]
pub struct Poses {
    character: String,
    clip: String,
    names: Vec<String>,
    parents: Vec<i64>,
    times: Vec<f64>,
    positions: Floats,
    rotations: Floats,
    /// Each is a joint, the frame on which it lands and the one after its last.
    contacts: Vec<(i64, usize, usize)>,
    /// As JSON.
    quality: String,
}

/// It becomes a `bytearray`, which NumPy takes over without a copy.
#[derive(Default)]
struct Floats(Vec<[u8; 4]>);

impl<'py> IntoPyObject<'py> for Floats {
    type Target = PyByteArray;
    type Output = Bound<'py, PyByteArray>;
    type Error = std::convert::Infallible;

    fn into_pyobject(self, py: Python<'py>) -> Result<Self::Output, Self::Error> {
        Ok(PyByteArray::new(py, self.0.as_flattened()))
    }
}

impl Poses {
    pub fn new(character: &str, solved: &SolvedClip) -> Self {
        let (rig, frames) = (solved.rig(), 0..solved.frames());
        let (shown, mut places) = (Vec::from_iter(rig.shown_joints()), vec![-1; rig.joints().len()]);
        shown.iter().zip(0..).for_each(|(&(joint, _), place)| places[joint] = place);
        let (mut positions, mut rotations) = (Floats::default(), Floats::default());
        for world in frames.clone().flat_map(|frame| shown.iter().map(move |it| solved.transform(it.0, frame))) {
            positions.0.extend(world.translation.vector.iter().map(|number| number.to_ne_bytes()));
            rotations.0.extend(world.rotation.coords.iter().map(|number| number.to_ne_bytes()));
        }
        let contacts = solved.contacts().iter().map(|it| (places[it.joint], it.frames.start, it.frames.end));
        Self {
            character: character.into(),
            clip: solved.source().name().into(),
            names: shown.iter().map(|&(joint, _)| rig.joints()[joint].name.clone()).collect(),
            parents: shown.iter().map(|(_, parent)| parent.map_or(-1, |parent| places[parent])).collect(),
            times: frames.map(|frame| solved.poses().timing().time(frame)).collect(),
            positions,
            rotations,
            contacts: contacts.filter(|(joint, ..)| *joint >= 0).collect(),
            quality: serde_json::json!(solved.quality()).to_string(),
        }
    }
}
