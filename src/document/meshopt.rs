//! Buffer views that are packed with `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use std::collections::{BTreeSet, HashMap};

use bytemuck::{Pod, cast_slice_mut};
#[cfg(feature = "meshopt")]
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use serde::Deserialize;

use super::Document;
use crate::{Error, Result};

/// The most bytes that the views of one document may unpack to.
const MOST_UNPACKED: u64 = 1 << 30;

/// The bytes of each packed view, by its index.
pub(super) type Unpacked = HashMap<usize, Result<Vec<u8>>>;

#[derive(Deserialize)]
struct BufferView {
    #[serde(default)]
    buffer: usize,
    #[serde(default)]
    extensions: Extensions,
}

#[derive(Deserialize, Default)]
struct Extensions {
    #[serde(rename = "KHR_meshopt_compression")]
    ratified: Option<Packing>,
    #[serde(rename = "EXT_meshopt_compression")]
    older: Option<Packing>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Packing {
    buffer: usize,
    #[serde(default)]
    byte_offset: usize,
    byte_length: usize,
    byte_stride: u16,
    count: u32,
    mode: String,
    filter: Option<String>,
}

impl Packing {
    fn size(&self) -> u64 {
        u64::from(self.count) * u64::from(self.byte_stride)
    }

    /// `None` if the data is damaged, or the stride does not suit the mode or the filter.
    #[cfg(feature = "meshopt")]
    fn unpack(&self, packed: &[u8]) -> Option<Vec<u8>> {
        let (count, stride) = (self.count as usize, usize::from(self.byte_stride));
        // Words, so that the filters can view them as numbers of any width.
        let mut words = vec![0u32; (count * stride).div_ceil(4)];
        match (self.mode.as_str(), stride) {
            ("ATTRIBUTES", 4..=256) if stride % 4 == 0 => {
                vertexcodec::decode_vertex_buffer(cast_slice_mut(&mut words), count, stride, packed).ok()?;
            }
            (_, 2) => self.indices::<u16>(&mut cast_slice_mut(&mut words)[..count], packed)?,
            (_, 4) => self.indices(&mut words, packed)?,
            _ => return None,
        }
        match (self.filter.as_deref().unwrap_or("NONE"), stride) {
            ("NONE", _) => {}
            ("OCTAHEDRAL", 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(&mut words)),
            ("OCTAHEDRAL", 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(&mut words)),
            ("QUATERNION", 8) => vertexfilter::decode_filter_quat(cast_slice_mut(&mut words)),
            ("EXPONENTIAL", _) => vertexfilter::decode_filter_exp(&mut words),
            ("COLOR", 4) => vertexfilter::decode_filter_color8(cast_slice_mut(&mut words)),
            ("COLOR", 8) => vertexfilter::decode_filter_color16(cast_slice_mut(&mut words)),
            _ => return None,
        }
        Some(bytemuck::cast_slice(&words)[..count * stride].to_vec())
    }

    #[cfg(feature = "meshopt")]
    fn indices<T: Pod + indexcodec::IndexWrite>(&self, indices: &mut [T], packed: &[u8]) -> Option<()> {
        match self.mode.as_str() {
            "TRIANGLES" if indices.len().is_multiple_of(3) => indexcodec::decode_index_buffer(indices, packed).ok(),
            "INDICES" => indexcodec::decode_index_sequence(indices, packed).ok(),
            _ => None,
        }
    }
}

impl Document {
    /// Does without a buffer whose file cannot be read, if it only repeats packed views. Returns whether it does.
    ///
    /// Readers of the document then need the extension, so it becomes required.
    pub(super) fn drop_meshopt_fallback(&mut self, buffer: usize) -> Result<bool> {
        let mut needed = BTreeSet::new();
        for view in self.json.all::<BufferView>("bufferViews")?.into_iter().filter(|view| view.buffer == buffer) {
            match view.extensions {
                Extensions { ratified: Some(_), .. } => needed.insert("KHR_meshopt_compression"),
                Extensions { older: Some(_), .. } => needed.insert("EXT_meshopt_compression"),
                _ => return Ok(false),
            };
        }
        if needed.is_empty() {
            return Ok(false);
        }
        needed.into_iter().for_each(|extension| self.json.declare("extensionsRequired", extension));
        self.json.edit("buffers", buffer, |record| drop(record.shift_remove("uri")))?;
        Ok(true)
    }

    /// The bytes of a view, if it is packed. Many accessors share a view, so all are unpacked once, on first use.
    pub(super) fn unpacked_view(&self, index: usize) -> Option<Result<&[u8]>> {
        let view = self.unpacked.views.get_or_init(|| self.unpack_views()).get(&index)?;
        Some(view.as_deref().map_err(Clone::clone))
    }

    #[cfg(feature = "meshopt")]
    fn unpack_view(&self, index: usize, packing: &Packing) -> Result<Vec<u8>> {
        let bytes = self.stretch(packing.buffer, packing.byte_offset, packing.byte_length);
        let bytes = bytes.and_then(|bytes| packing.unpack(bytes));
        bytes.ok_or_else(|| Error::new(format!("bufferViews[{index}] has damaged meshopt data")))
    }

    #[cfg(not(feature = "meshopt"))]
    fn unpack_view(&self, _: usize, _: &Packing) -> Result<Vec<u8>> {
        Err(Error::new("it is packed with meshopt, and ikbake was built without its `meshopt` feature"))
    }

    fn unpack_views(&self) -> Unpacked {
        let records = self.json.list("bufferViews").iter().enumerate();
        let packed = records.filter(|(_, record)| record.get().contains("_meshopt_compression"));
        let mut total = 0;
        let views = packed.filter_map(|(index, _)| {
            let packing = self.json.get::<BufferView>("bufferViews", index);
            let packing = packing.map(|view| view.extensions.ratified.or(view.extensions.older)).transpose()?;
            let bytes = packing.and_then(|packing| {
                total += packing.size();
                if total > MOST_UNPACKED {
                    return Err(Error::new(format!("its meshopt data unpacks to over {} GiB", MOST_UNPACKED >> 30)));
                }
                self.unpack_view(index, &packing)
            });
            Some((index, bytes))
        });
        views.collect()
    }
}
