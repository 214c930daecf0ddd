//! Looking at pictures.

use image::RgbImage;

pub fn decoded(png: &[u8]) -> RgbImage {
    image::load_from_memory(png).unwrap().into_rgb8()
}

/// The places of the pixels in which one primary colour clearly leads.
pub fn mostly(image: &RgbImage, primary: usize) -> Vec<(u32, u32)> {
    let leads = |pixel: [u8; 3]| (1..3).all(|other| pixel[primary].saturating_sub(pixel[(primary + other) % 3]) > 70);
    image.enumerate_pixels().filter(|(.., pixel)| leads(pixel.0)).map(|(x, y, _)| (x, y)).collect()
}

pub fn mean_x(places: &[(u32, u32)]) -> f32 {
    places.iter().map(|&(x, _)| x as f32).sum::<f32>() / places.len() as f32
}
