#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(mut archive) = ikbake_formats::zip::Archive::new(std::io::Cursor::new(file)) else { return };
    for member in archive.members().to_vec() {
        assert!(member.name.split('/').all(|part| !["", ".", ".."].contains(&part)));
        assert!(archive.read(&member).iter().all(|bytes| bytes.len() as u64 <= member.size));
    }
});
