//! Reading accessors: strided, quantised or sparse, with every bound checked.

use std::borrow::Cow;

use gltf::json::Accessor;
use gltf::json::accessor::ComponentType;
use gltf::json::buffer::View;
use gltf::json::mesh::{Primitive, Semantic};
use gltf::json::validation::Checked;

use super::Document;
use crate::{Error, Result};

/// The most zeros that an accessor with no buffer view may stand for, for each byte of data and in all.
/// Sparse morph weights come near the first.
const MOST_ZEROS_PER_BYTE: usize = 256;
const MOST_ZEROS: usize = 1 << 28;

/// A run of elements in a buffer view.
struct Layout {
    view: usize,
    offset: u64,
    count: usize,
    component: ComponentType,
    /// Components in an element.
    width: usize,
}

/// An accessor with no data is all zeros. Bounds that say otherwise mean that an extension holds its data.
fn is_placeholder(accessor: &Accessor) -> bool {
    let mut bounds = accessor.min.iter().chain(&accessor.max).filter_map(|bound| bound.as_array()).flatten();
    accessor.sparse.is_none() && bounds.any(|bound| bound.as_f64() != Some(0.0))
}

impl Document {
    /// The bytes of a buffer view, and its stride.
    pub fn view(&self, index: usize) -> Result<(Cow<'_, [u8]>, Option<usize>)> {
        let view: View = self.json.get("bufferViews", index)?;
        let start = view.byte_offset.map_or(0, |offset| offset.0 as usize);
        let plain = || self.stretch(view.buffer.value(), start, view.byte_length.0 as usize);
        let bytes = self.unpacked_view(index).transpose()?.or_else(plain);
        let bytes = bytes.ok_or_else(|| Error::new(format!("bufferViews[{index}] lies outside its buffer")))?;
        Ok((bytes.into(), view.byte_stride.map(|stride| stride.0).filter(|&stride| stride > 0)))
    }

    /// Whether an accessor's data is only there in a compressed form that cannot be read.
    pub fn is_compressed(&self, accessor: usize) -> Result<bool> {
        self.lacks_data(accessor, &self.json.get("accessors", accessor)?)
    }

    /// [`Self::floats`], unless the accessor [is compressed](Self::is_compressed).
    pub fn floats_unless_compressed(&self, index: usize) -> Result<Option<Vec<f32>>> {
        let record = self.json.get("accessors", index)?;
        Ok(if self.lacks_data(index, &record)? { None } else { Some(self.read_floats(index, &record)?.0) })
    }

    fn lacks_data(&self, accessor: usize, record: &Accessor) -> Result<bool> {
        let Some(index) = record.buffer_view else {
            return Ok(is_placeholder(record) && self.unpacked_accessor(accessor).is_none());
        };
        if self.buffers.iter().all(Option::is_some) {
            return Ok(false);
        }
        let view: View = self.json.get("bufferViews", index.value())?;
        Ok(matches!(self.buffers.get(view.buffer.value()), Some(None)) && self.unpacked_view(index.value()).is_none())
    }

    /// Some bytes of a buffer, if it has them.
    pub(super) fn stretch(&self, buffer: usize, start: usize, length: usize) -> Option<&[u8]> {
        self.buffers.get(buffer)?.as_deref()?.get(start..)?.get(..length)
    }

    /// An accessor's elements, which must have `N` components.
    pub fn elements<const N: usize>(&self, index: usize) -> Result<Vec<[f32; N]>>
    where
        [f32; N]: bytemuck::Pod,
    {
        match self.floats(index)? {
            (values, width) if width == N => Ok(bytemuck::allocation::pod_collect_to_vec(&values)),
            (_, width) => Err(Error::new(format!("accessors[{index}] has {width} components where {N} are needed"))),
        }
    }

    /// An accessor's components in a row, and how many make an element.
    ///
    /// Integers that are not normalised are exact up to 2²⁴, which is above any vertex count in use.
    pub fn floats(&self, index: usize) -> Result<(Vec<f32>, usize)> {
        self.read_floats(index, &self.json.get("accessors", index)?)
    }

    fn read_floats(&self, index: usize, accessor: &Accessor) -> Result<(Vec<f32>, usize)> {
        let fault = |what: &str| Error::new(format!("accessors[{index}] {what}"));
        let (Checked::Valid(component), Checked::Valid(shape)) = (accessor.component_type, accessor.type_) else {
            return Err(fault("has an unknown type"));
        };
        let (count, width, component) = (accessor.count.0 as usize, shape.multiplicity(), component.0);
        let read = |layout| self.unpack(&layout)?.ok_or_else(|| fault("runs past the end of its buffer view"));
        let mut values = match accessor.buffer_view {
            Some(view) => {
                let offset = accessor.byte_offset.map_or(0, |offset| offset.0);
                read(Layout { view: view.value(), offset, count, component, width })?
            }
            None => {
                let unpacked = self.unpacked_accessor(index).map(<[f32]>::to_vec);
                let values = unpacked.or_else(|| self.zeros(count.saturating_mul(width)));
                values.ok_or_else(|| fault("is too large for a file of this size"))?
            }
        };
        if let Some(sparse) = &accessor.sparse {
            let Checked::Valid(index_type) = sparse.indices.component_type else {
                return Err(fault("has an unknown type"));
            };
            let (count, view, offset) =
                (sparse.count.0 as usize, sparse.indices.buffer_view.value(), sparse.indices.byte_offset.0);
            let places = read(Layout { view, offset, count, component: index_type.0, width: 1 })?;
            let (view, offset) = (sparse.values.buffer_view.value(), sparse.values.byte_offset.0);
            let changes = read(Layout { view, offset, count, component, width })?;
            for (&place, change) in places.iter().zip(changes.chunks_exact(width)) {
                let element = values.chunks_exact_mut(width).nth(place as usize);
                element.ok_or_else(|| fault("has a sparse index past its end"))?.copy_from_slice(change);
            }
        }
        if accessor.normalized {
            let largest = match component {
                ComponentType::I8 => 127.0,
                ComponentType::U8 => 255.0,
                ComponentType::I16 => 32767.0,
                ComponentType::U16 => 65535.0,
                ComponentType::U32 | ComponentType::F32 => return Ok((values, width)),
            };
            values.iter_mut().for_each(|value| *value = (*value / largest).max(-1.0));
        }
        Ok((values, width))
    }

    fn zeros(&self, count: usize) -> Option<Vec<f32>> {
        let bytes: usize = self.buffers.iter().flatten().map(|buffer| buffer.len()).sum();
        (count <= bytes.saturating_mul(MOST_ZEROS_PER_BYTE).min(MOST_ZEROS)).then(|| vec![0.0; count])
    }

    /// `None` if the elements do not fit in the view.
    fn unpack(&self, layout: &Layout) -> Result<Option<Vec<f32>>> {
        fn convert<const SIZE: usize>(
            bytes: &[u8],
            stride: usize,
            layout: &Layout,
            to_float: impl Fn([u8; SIZE]) -> f32,
        ) -> Vec<f32> {
            let mut values = Vec::with_capacity(layout.count * layout.width);
            for element in bytes.chunks(stride) {
                values.extend(element.as_chunks().0[..layout.width].iter().map(|&component| to_float(component)));
            }
            values
        }
        let (bytes, stride) = self.view(layout.view)?;
        let size = layout.width * layout.component.size();
        let stride = stride.unwrap_or(size).max(size);
        let length = layout.count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(layout.offset as usize..).and_then(|bytes| bytes.get(..length));
        Ok(bytes.map(|bytes| match layout.component {
            ComponentType::I8 => convert(bytes, stride, layout, |raw| i8::from_le_bytes(raw).into()),
            ComponentType::U8 => convert(bytes, stride, layout, |raw| u8::from_le_bytes(raw).into()),
            ComponentType::I16 => convert(bytes, stride, layout, |raw| i16::from_le_bytes(raw).into()),
            ComponentType::U16 => convert(bytes, stride, layout, |raw| u16::from_le_bytes(raw).into()),
            ComponentType::U32 => convert(bytes, stride, layout, |raw| u32::from_le_bytes(raw) as f32),
            ComponentType::F32 => convert(bytes, stride, layout, f32::from_le_bytes),
        }))
    }
}

/// The accessor of one of a primitive's attributes.
pub(crate) fn attribute(primitive: &Primitive, semantic: Semantic) -> Option<usize> {
    primitive.attributes.get(&Checked::Valid(semantic)).map(|accessor| accessor.value())
}
