//! The sample files, made from nothing but the numbers in this folder.

mod bank;
pub mod characters;
mod creatures;
pub mod doll;
mod gait;
mod moves;
mod pose;
pub mod robot;
pub mod scenery;

/// Each file's path within `samples/`, and its content.
pub fn all() -> ikbake::Result<Vec<(String, Vec<u8>)>> {
    let mut files = vec![("moves.motn".to_owned(), bank::write(&moves::all())?)];
    for build in &characters::BUILDS {
        files.push((format!("characters/{}.glb", build.name), build.to_glb()?));
    }
    files.extend(scenery::all());
    for animal in &creatures::ANIMALS {
        files.push((format!("creatures/{}.glb", animal.name), animal.to_glb()?));
    }
    files.push(("mmd/doll.pmx".into(), doll::model().to_bytes()?));
    files.push(("mmd/march.vmd".into(), doll::march().to_bytes()?));
    files.push(("fbx/robot.fbx".into(), robot::file(robot::Style::SAMPLE).to_bytes()?));
    Ok(files)
}
