//! A model's records, whichever format they came in.

use ikbake_formats::mmd::NameTable;
use ikbake_formats::mmd::pmx::{Ik, Pmx};

/// What either format holds, in PMX's terms.
pub(super) struct Records {
    pub pmx: Pmx,
    /// Each chain after its goal bone, in the file's order. In PMD a goal can have several.
    pub chains: Vec<(usize, Ik)>,
    pub is_pmd: bool,
    pub bone_names: NameTable,
    pub morph_names: NameTable,
}

impl From<Pmx> for Records {
    fn from(pmx: Pmx) -> Self {
        Self {
            chains: pmx.bones.iter().enumerate().filter_map(|(goal, bone)| Some((goal, bone.ik.clone()?))).collect(),
            is_pmd: false,
            bone_names: NameTable::new(pmx.bones.iter().map(|bone| &bone.names.local)),
            morph_names: NameTable::new(pmx.morphs.iter().map(|morph| &morph.names.local)),
            pmx,
        }
    }
}
