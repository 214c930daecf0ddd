//! A PMX or PMD model, read once for any number of motions.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, OnceLock};

use ikbake_formats::Kind;
use ikbake_formats::mmd::pmd::Pmd;
use ikbake_formats::mmd::pmx::Pmx;

use super::records::Records;
use super::rig::{self, ModelRig};
use super::{mesh, pmd, roles, standard};
use crate::document::{Builder, Document, Folder};
use crate::files::known;
use crate::names::stem_of;
use crate::rig::{JointId, Rig, Side};
use crate::{Access, Error, Files, Result, Warning};

/// A MikuMikuDance model, which gives motions their skeleton, IK chains and mesh. It is cheap to clone.
///
/// ```
/// # use ikbake::{Access, ImportOptions, Source, import::MmdModel};
/// let mut options = ImportOptions::default();
/// options.model = Some(MmdModel::open("samples/mmd/doll.pmx", Access::OwnFolder)?);
/// assert!(Source::open_with("samples/mmd/march.vmd", &options)?.model().is_some());
/// # Ok::<(), ikbake::Error>(())
/// ```
#[derive(Clone)]
pub struct MmdModel(pub(super) Arc<Model>);

pub(super) struct Model {
    path: PathBuf,
    files: Files,
    pub records: Records,
    pub skeleton: ModelRig,
    warnings: Vec<Warning>,
    /// Built when first needed, which is never if its clips go on other characters.
    document: OnceLock<Result<(Document, Vec<Warning>)>>,
}

impl MmdModel {
    /// Opens a PMX or PMD file, or the largest in a zip. `access` says which textures it may bring in.
    pub fn open(path: impl AsRef<Path>, access: Access) -> Result<Self> {
        Self::open_in(access.into(), path.as_ref())
    }

    /// The same for a path among some `files`.
    pub fn open_in(files: Files, path: &Path) -> Result<Self> {
        let path = &known::main_file(&files, path, "a model", known::MODELS)?;
        let (kind, bytes) = known::read_known(&files, path, "a model")?;
        Self::read(kind, &bytes, path, files).map_err(|error| error.in_file(path))
    }

    /// Reads a file that is in memory. Its textures come from `files`, starting at the folder of its `name`.
    pub fn from_bytes(bytes: &[u8], name: impl AsRef<Path>, files: impl Into<Files>) -> Result<Self> {
        let path = name.as_ref();
        Self::read(known::recognise(bytes, path, "a model")?, bytes, path, files.into()).map_err(|it| it.in_file(path))
    }

    pub(in crate::import) fn read(kind: Kind, file: &[u8], path: &Path, files: Files) -> Result<Self> {
        let records = match kind {
            Kind::Pmx => Pmx::read(file)?.into(),
            Kind::Pmd => pmd::upgrade(Pmd::read(file)?),
            Kind::Glb | Kind::Json | Kind::Fbx => {
                return Err(Error::usage("an MMD model is a PMX or PMD; give a glTF or an FBX as a character")
                    .see(&["model", "onto"]));
            }
            _ => return Err(Error::usage("it holds motion, and an MMD model is a PMX or PMD").see(&["model"])),
        };
        Self::new(records, path, files)
    }

    fn new(records: Records, path: &Path, files: Files) -> Result<Self> {
        let repaired = |repair| Error::new(format!("{repair}, so that reference is ignored"));
        let mut warnings: Vec<_> = records.pmx.repairs.iter().map(repaired).collect();
        let skeleton = rig::build(&stem_of(path), &records, &mut warnings)?;
        let warnings = warnings.into_iter().map(|warning| warning.in_file(path)).collect();
        Ok(Self(Arc::new(Model {
            path: path.to_owned(),
            files,
            records,
            skeleton,
            warnings,
            document: OnceLock::new(),
        })))
    }

    /// The built-in rig, which has the standard and semi-standard bones, and no mesh.
    pub(crate) fn standard() -> Result<Self> {
        static MODEL: LazyLock<Result<MmdModel>> = LazyLock::new(|| {
            let pmx = Pmx { bones: standard::bones(), ..Pmx::default() };
            MmdModel::new(pmx.into(), Path::new("standard"), Files::default())
        });
        MODEL.clone()
    }

    pub(crate) fn is_standard(&self) -> bool {
        Self::standard().is_ok_and(|standard| Arc::ptr_eq(&standard.0, &self.0))
    }

    /// The bone that motions move the body by.
    pub(crate) fn centre(&self) -> Option<JointId> {
        roles::centre(self.rig())
    }

    /// The hip, knee and ankle that motions key, which D bones only copy.
    pub(crate) fn plain_leg(&self, side: Side) -> Option<[JointId; 3]> {
        roles::plain_leg(self.rig(), side)
    }

    /// The name that MMD knows it by.
    pub(crate) fn title(&self) -> &str {
        Some(self.0.records.pmx.names.local.as_str()).filter(|name| !name.is_empty()).unwrap_or(self.rig().name())
    }

    /// The names of its morphs, of every kind.
    pub(crate) fn morph_names(&self) -> Vec<String> {
        self.0.records.pmx.morphs.iter().map(|morph| morph.names.local.clone()).collect()
    }

    /// Where it was read from.
    pub fn path(&self) -> &Path {
        &self.0.path
    }

    /// The name of its format.
    pub fn format(&self) -> &'static str {
        if self.0.records.is_pmd { "MikuMikuDance PMD model" } else { "MikuMikuDance PMX model" }
    }

    /// Its bones under their own names, below one added joint called `root`. It is named after the file.
    pub fn rig(&self) -> &Rig {
        &self.0.skeleton.rig
    }

    /// What was odd about its records.
    pub fn warnings(&self) -> &[Warning] {
        &self.0.warnings
    }

    /// Whether it has any triangles to draw.
    pub fn has_mesh(&self) -> bool {
        self.0.records.pmx.materials.iter().any(|material| material.index_count > 0)
    }

    /// Makes its mesh now, and not when it is first written, so that this can go on beside other work.
    pub fn prepare_mesh(&self) {
        _ = self.document();
    }

    /// The model as a glTF whose first nodes are its rig's joints, and what could not be brought in.
    pub(crate) fn document(&self) -> Result<&(Document, Vec<Warning>)> {
        self.0.document.get_or_init(|| self.build_document()).as_ref().map_err(Clone::clone)
    }

    fn build_document(&self) -> Result<(Document, Vec<Warning>)> {
        let (mut builder, folder) = (Builder::with_skeleton(self.rig()), Folder::of(self.path(), self.0.files.clone()));
        let warnings = mesh::add(&mut builder, &self.0.records.pmx, &self.0.skeleton, &folder);
        let warnings = warnings.map_err(|error| error.in_file(self.path()))?;
        Ok((builder.finish(), warnings.into_iter().map(|warning| warning.in_file(self.path())).collect()))
    }
}

impl std::fmt::Debug for MmdModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("MmdModel").field("path", &self.path()).finish_non_exhaustive()
    }
}
