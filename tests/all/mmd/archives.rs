//! Models and motions in zip archives.

use ikbake_formats::mmd::{Index, Name};

use super::doll::{Doll, moved};
use crate::support::{Glb, Studio};

/// An archive as Japanese Windows makes one, with Shift-JIS names. Each file comes with the size that is claimed for it.
pub fn zip(files: &[(&str, &[u8], usize)]) -> Vec<u8> {
    let (mut body, mut list) = (Vec::new(), Vec::new());
    for &(name, bytes, claimed) in files {
        let name = Name::<99>::new(name);
        let sizes = [crc32fast::hash(bytes), bytes.len() as u32, claimed as u32].map(u32::to_le_bytes).concat();
        let header = [&[20, 0, 0, 0, 0, 0, 0, 0, 33, 0][..], &sizes, &[name.bytes().len() as u8, 0, 0, 0]].concat();
        list.extend(
            [b"PK\x01\x02\x14\0", &header[..], &[0; 10], &(body.len() as u32).to_le_bytes(), name.bytes()].concat(),
        );
        body.extend([b"PK\x03\x04", &header[..], name.bytes(), bytes].concat());
    }
    let (count, ends) = ([files.len() as u8, 0], [list.len() as u32, body.len() as u32].map(u32::to_le_bytes).concat());
    [&body[..], &list, b"PK\x05\x06\0\0\0\0", &count, &count, &ends, &[0; 2]].concat()
}

fn studio() -> Studio {
    let (studio, mut doll) = (Studio::new(), Doll::new([moved("センター", 10, [1.0, 0.0, 0.0])]));
    let (plain, mut png) = (doll.model.to_bytes().unwrap(), std::io::Cursor::new(Vec::new()));
    image::RgbImage::new(2, 2).write_to(&mut png, image::ImageFormat::Png).unwrap();
    (doll.model.textures, doll.model.materials[0].texture) = (vec!["TEX\\表情.png".into()], Index::new(0));
    let (model, motion, camera) =
        (doll.model.to_bytes().unwrap(), doll.motion.to_bytes().unwrap(), super::camera::camera_file(30));
    let whole = |name, bytes| (name, bytes, <[u8]>::len(bytes));
    let files =
        [whole("配布/ネギ.pmx", &plain), whole("配布/ミク.pmx", &model), whole("配布/tex/表情.png", png.get_ref())];
    studio.file("miku.zip", zip(&files));
    studio.file(
        "dance.zip",
        zip(&[whole("踊り.vmd", &motion), whole("カメラ.vmd", &camera), whole("readme.txt", b"hello")]),
    );
    studio
}

#[test]
fn a_zip_is_a_model_a_character_or_a_folder_of_motions() {
    let studio = studio();
    for (options, stem) in
        [("--model miku.zip --merge", "ミク"), ("--onto miku.zip", "ミク"), ("--model miku.zip/配布/ネギ.pmx", "ネギ")]
    {
        studio.run(0, &format!("bake dance.zip {options} -o out"));
        let file = Glb::new(&studio.read(&format!("out/{stem}.glb")));
        assert_eq!(file.names("animations"), ["踊り"]);
        assert_eq!(file.json["images"].is_array(), stem == "ミク");
        assert_eq!(file.json["cameras"].is_array(), options.contains("--merge"));
    }
    assert!(studio.run(0, "inspect miku.zip").data.contains("PMX"));
}

#[test]
fn a_zip_that_is_damaged_too_large_or_of_other_things_gets_a_message() {
    let (studio, huge) = (studio(), u32::MAX as usize - 1);
    let whole = studio.read("miku.zip");
    for (bytes, words) in [
        (whole[..whole.len() / 2].to_vec(), "damaged"),
        (zip(&[("a.pmx", b"PMX ", huge)]), "unpacks to over 2 GiB"),
        (zip(&[("a.pmx", b"PMX and more", 4)]), "unpack"),
        (zip(&[("a.txt", b"text", 4), ("../b.pmx", b"PMX ", 4)]), "does not hold a model"),
    ] {
        studio.file("bad.zip", bytes);
        studio.run(1, "bake dance.zip --model bad.zip").says("bad.zip").says(words);
    }
}
