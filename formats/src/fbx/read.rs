//! Bytes to nodes.

use std::io::Cursor;

use binrw::BinRead;

use super::{Fbx, Header, Node, Property, Record, WIDE_FROM};
use crate::{Error, Result};

/// Real files nest five deep.
const DEEPEST: usize = 32;

impl Fbx {
    /// Reads a little-endian binary file.
    pub fn read(file: &[u8]) -> Result<Self> {
        Self::read_without(file, &[])
    }

    /// The same, passing quickly over the nodes that have one of the `skipped` names.
    pub fn read_without(file: &[u8], skipped: &[&str]) -> Result<Self> {
        let mut from = Cursor::new(file);
        let Header { version } = Header::read(&mut from).map_err(|cause| Error::reading("the header", 0, &cause))?;
        let root = Node::default().with(list(&mut from, file.len() as u64, version >= WIDE_FROM, skipped, 0)?);
        // Some exporters write no footer.
        let footer_code = <[u8; 16]>::read(&mut from).unwrap_or_default();
        Ok(Self { version, root, footer_code })
    }
}

/// Reads nodes up to a null record, or the offset `end`.
fn list(from: &mut Cursor<&[u8]>, end: u64, wide: bool, skipped: &[&str], depth: usize) -> Result<Vec<Node>> {
    if depth > DEEPEST {
        return Err(Error::at_byte(from.position(), format!("nodes nest over {DEEPEST} deep")));
    }
    let mut nodes = Vec::new();
    while from.position() < end {
        let start = from.position();
        let record = Record::read_args(from, (wide,)).map_err(|cause| Error::reading("a node", start, &cause))?;
        let own_end = record.end.get();
        if own_end == 0 {
            break;
        }
        let mut node = Node { name: record.name, ..Node::default() };
        let is_wanted = !skipped.iter().any(|name| node.is(name));
        for _ in (0..record.properties.get()).take_while(|_| is_wanted) {
            let at = from.position();
            node.properties.push(Property::read(from).map_err(|cause| Error::reading("a property", at, &cause))?);
        }
        if !(from.position()..=end).contains(&own_end) {
            return Err(Error::at_byte(start, "a node ends outside the one that holds it, or inside its properties"));
        }
        if is_wanted && from.position() < own_end {
            node = node.with(list(from, own_end, wide, skipped, depth + 1)?);
        }
        from.set_position(own_end);
        nodes.extend(is_wanted.then_some(node));
    }
    Ok(nodes)
}
