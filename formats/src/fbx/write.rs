//! Nodes to bytes.

use std::io::Cursor;

use binrw::{BinResult, BinWrite};

use super::{Fbx, Header, Node, Record, WIDE_FROM};
use crate::{Error, Result};

/// The last bytes of every file.
const CLOSING: u128 = 0xf85a_8c6a_def5_d97e_ece9_0ce3_758f_290b;

impl Fbx {
    /// The bytes of the file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (mut to, wide) = (Cursor::new(Vec::new()), self.version >= WIDE_FROM);
        Header { version: self.version }.write(&mut to)?;
        list(&mut to, &self.root.children, wide)?;
        let mut file = to.into_inner();
        if !wide && u32::try_from(file.len()).is_err() {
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

fn list(to: &mut Cursor<Vec<u8>>, nodes: &[Node], wide: bool) -> BinResult<()> {
    for node in nodes {
        // The record is written again once its offsets are known.
        let (start, mut record) = (to.position(), Record { name: node.name.clone(), ..Record::default() });
        record.write_args(to, (wide,))?;
        let properties_start = to.position();
        node.properties.iter().try_for_each(|property| property.write(to))?;
        record.properties = (node.properties.len() as u64).into();
        record.property_bytes = (to.position() - properties_start).into();
        if node.closed || !node.children.is_empty() {
            list(to, &node.children, wide)?;
        }
        let end = to.position();
        record.end = end.into();
        to.set_position(start);
        record.write_args(to, (wide,))?;
        to.set_position(end);
    }
    Record::default().write_args(to, (wide,))
}
