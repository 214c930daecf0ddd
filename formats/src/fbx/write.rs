//! Nodes to bytes.

use std::io::Cursor;

use binrw::{BinResult, BinWrite};

use super::{Fbx, Header, Node, Record, WIDE_FROM};
use crate::{Error, Result};

/// The last bytes of every file.
const CLOSING: u128 = 0xf85a_8c6a_def5_d97e_ece9_0ce3_758f_290b;

/// Nodes in their stored form, which takes a fifth of the memory, for [`Fbx::to_bytes_with`].
#[derive(Debug)]
pub struct Packed {
    to: Cursor<Vec<u8>>,
    wide: bool,
    /// Where each node starts. Its first field is an offset from the start of the file, so it changes with a move.
    starts: Vec<usize>,
}

impl Packed {
    /// No nodes yet, for a file like this one.
    pub fn for_file(file: &Fbx) -> Self {
        Self { to: Cursor::default(), wide: file.version >= WIDE_FROM, starts: Vec::new() }
    }

    /// Adds a node. Fails if its name is over 255 bytes, or a property over 4 GiB.
    pub fn push(&mut self, node: &Node) -> Result<()> {
        Ok(self.node(node, None)?)
    }

    /// Writes a node, with `more` after its own children.
    fn node(&mut self, node: &Node, more: Option<Self>) -> BinResult<()> {
        // The record is written again once its offsets are known.
        let (start, mut record) = (self.to.position(), Record { name: node.name.clone(), ..Record::default() });
        record.write_args(&mut self.to, (self.wide,))?;
        self.starts.push(start as usize);
        let properties_start = self.to.position();
        node.properties.iter().try_for_each(|property| property.write(&mut self.to))?;
        record.properties = (node.properties.len() as u64).into();
        record.property_bytes = (self.to.position() - properties_start).into();
        if node.closed || !node.children.is_empty() || more.is_some() {
            node.children.iter().try_for_each(|child| self.node(child, None))?;
            more.into_iter().for_each(|more| self.append(more));
            self.close()?;
        }
        let end = self.to.position();
        record.end = end.into();
        self.to.set_position(start);
        record.write_args(&mut self.to, (self.wide,))?;
        self.to.set_position(end);
        Ok(())
    }

    fn close(&mut self) -> BinResult<()> {
        Record::default().write_args(&mut self.to, (self.wide,))
    }

    fn append(&mut self, more: Self) {
        let (shift, width, mut bytes) = (self.to.position(), if self.wide { 8 } else { 4 }, more.to.into_inner());
        for start in more.starts {
            let (field, mut end) = (&mut bytes[start..start + width], [0; 8]);
            end[..width].copy_from_slice(field);
            field.copy_from_slice(&(u64::from_le_bytes(end) + shift).to_le_bytes()[..width]);
        }
        self.to.set_position(shift + bytes.len() as u64);
        // The longer of the two stays where it is, since it may be hundreds of megabytes.
        let own = self.to.get_mut();
        if own.len() < bytes.len() {
            std::mem::swap(own, &mut bytes);
            own.splice(..0, bytes);
        } else {
            own.append(&mut bytes);
        }
    }
}

impl Fbx {
    /// The bytes of the file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        self.to_bytes_with(Vec::new())
    }

    /// The same, with `more` children for the top-level nodes of some names.
    pub fn to_bytes_with(&self, mut more: Vec<(&str, Packed)>) -> Result<Vec<u8>> {
        let mut packed = Packed::for_file(self);
        Header { version: self.version }.write(&mut packed.to)?;
        for section in &self.root.children {
            let own = more.extract_if(.., |(name, _)| section.is(name)).next();
            packed.node(section, own.map(|(_, nodes)| nodes))?;
        }
        packed.close()?;
        let mut file = packed.to.into_inner();
        if !packed.wide && u32::try_from(file.len()).is_err() {
            return Err(Error::new("an FBX file of this version cannot be over 4 GiB"));
        }
        file.extend(self.footer_code);
        file.resize((file.len() + 1).next_multiple_of(16) + 4, 0);
        file.extend(self.version.to_le_bytes());
        file.extend([0; 120]);
        file.extend(CLOSING.to_be_bytes());
        Ok(file)
    }
}
