//! Binary FBX, version 7, as a tree of nodes. What the nodes mean is left to the caller.
//!
//! Arrays stay as they are stored, compressed or not, so a file that is read and written keeps them byte for byte.

mod property;
mod read;
mod write;

pub use property::{Array, Property};
pub use write::Packed;

/// The start of a binary file.
pub const SIGNATURE: &[u8] = b"Kaydara FBX Binary";
/// The units of time in a second.
pub const TICKS_PER_SECOND: i64 = 46_186_158_000;
/// The user property in which a take that ikbake baked keeps the `extras` of its glTF animation, as JSON.
pub const EXTRAS_PROPERTY: &str = "ikbake";

/// The name of a node at the head of a file that ikbake wrote. Other programs drop it when they save.
const MARK: &str = "WrittenByIkbake";
const HEADER: &str = "FBXHeaderExtension";
/// From this version on, offsets have 64 bits.
const WIDE_FROM: u32 = 7500;

/// A whole file.
#[derive(Debug, Clone, PartialEq)]
pub struct Fbx {
    /// Such as 7400.
    pub version: u32,
    /// A nameless node that holds the top-level ones.
    pub root: Node,
    /// The start of the footer. Autodesk's SDK checks it against the `FileId` and `CreationTime` nodes.
    pub footer_code: [u8; 16],
}

/// A named list of properties and children.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Node {
    /// At most 255 bytes.
    pub name: Vec<u8>,
    /// Its values.
    pub properties: Vec<Property>,
    /// The nodes in it.
    pub children: Vec<Node>,
    /// Whether a null record ends it even without children. The SDK passes over an object that lacks one.
    pub closed: bool,
}

#[binrw::binrw]
#[brw(little, magic = b"Kaydara FBX Binary  \0\x1a\0")]
struct Header {
    version: u32,
}

/// What comes before a node's properties. All zero, it ends a list of nodes.
#[binrw::binrw]
#[brw(little, import(wide: bool))]
#[derive(Default)]
struct Record {
    /// Where the next node starts.
    #[brw(args(wide))]
    end: Count,
    #[brw(args(wide))]
    properties: Count,
    #[brw(args(wide))]
    property_bytes: Count,
    #[bw(try_calc = u8::try_from(name.len()))]
    name_length: u8,
    #[br(count = name_length)]
    name: Vec<u8>,
}

/// A number of 32 or 64 bits.
#[binrw::binrw]
#[brw(little, import(wide: bool))]
#[derive(Default)]
struct Count {
    low: u32,
    #[brw(if(wide))]
    high: u32,
}

impl Count {
    fn get(&self) -> u64 {
        u64::from(self.high) << 32 | u64::from(self.low)
    }
}

impl From<u64> for Count {
    fn from(count: u64) -> Self {
        Self { low: count as u32, high: (count >> 32) as u32 }
    }
}

impl Node {
    /// A node without children.
    pub fn new(name: &str, properties: impl IntoIterator<Item = Property>) -> Self {
        Self { name: name.into(), properties: properties.into_iter().collect(), ..Self::default() }
    }

    /// A node with one value.
    pub fn value(name: &str, value: impl Into<Property>) -> Self {
        Self::new(name, [value.into()])
    }

    /// The same node with these children, and closed.
    pub fn with(self, children: impl IntoIterator<Item = Self>) -> Self {
        Self { children: children.into_iter().collect(), closed: true, ..self }
    }

    /// Makes it a node with one value, and nothing else.
    pub fn set_value(&mut self, value: impl Into<Property>) {
        *self = Self { name: std::mem::take(&mut self.name), properties: vec![value.into()], ..Self::default() };
    }

    /// Whether it has this name.
    pub fn is(&self, name: &str) -> bool {
        self.name == name.as_bytes()
    }

    /// The first child with this name.
    pub fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.is(name))
    }

    /// The first child with this name, which is added if there is none.
    pub fn child_mut(&mut self, name: &str) -> &mut Self {
        let index = self.children.iter().position(|child| child.is(name)).unwrap_or_else(|| {
            self.children.push(Self::new(name, []).with([]));
            self.children.len() - 1
        });
        &mut self.children[index]
    }

    /// The property at `index`, if it is a 64-bit integer, as ids are.
    pub fn id(&self, index: usize) -> Option<i64> {
        if let Some(&Property::I64(id)) = self.properties.get(index) { Some(id) } else { None }
    }

    /// The property at `index`, if it is text.
    pub fn text(&self, index: usize) -> Option<&[u8]> {
        if let Some(Property::Text(text)) = self.properties.get(index) { Some(text) } else { None }
    }
}

impl Fbx {
    /// A version 7.4 file that has only its header. Its date is fixed, as the footer's code must go with it.
    pub fn new(creator: &str) -> Self {
        const VERSION: i32 = 7400;
        const FILE_ID: u128 = 0x28b3_2aeb_b624_ccc2_bfc8_b02a_a92b_fcf1;
        const FOOTER_CODE: u128 = 0xfabc_ab09_d0c8_d466_b176_fb83_1cf7_267e;
        let header = [
            Node::value("FBXHeaderVersion", 1003),
            Node::value("FBXVersion", VERSION),
            Node::value("EncryptionType", 0),
            Node::value("Creator", creator),
        ];
        let root = Node::default().with([
            Node::new(HEADER, []).with(header),
            Node::value("FileId", Property::Raw(FILE_ID.to_be_bytes().into())),
            Node::value("CreationTime", "1970-01-01 10:00:00:000"),
            Node::value("Creator", creator),
        ]);
        Self { version: VERSION as u32, root, footer_code: FOOTER_CODE.to_be_bytes() }
    }

    /// Makes it a file that [`is_marked`] knows.
    pub fn mark(&mut self) {
        let header = self.root.child_mut(HEADER);
        header.children.retain(|child| !child.is(MARK));
        header.children.insert(header.children.len().min(2), Node::value(MARK, 1));
    }
}

/// Whether ikbake wrote the file that starts with these bytes. The first 256 are enough.
pub fn is_marked(head: &[u8]) -> bool {
    head.starts_with(SIGNATURE) && head[..head.len().min(256)].windows(MARK.len()).any(|name| name == MARK.as_bytes())
}
