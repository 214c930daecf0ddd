//! A glTF's JSON, kept as the text that it came in.
//!
//! Records are parsed one at a time when asked for, and only those that are edited are rewritten.
//! So extensions, extras and every digit of every number pass through untouched.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::{DeserializeOwned, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::{Error, Result};

/// These are most of a file of clips, so they are split into records on the first pass over the text.
const LONG_LISTS: [&str; 2] = ["accessors", "bufferViews"];

#[derive(Debug, Clone)]
pub(crate) enum Field {
    /// Clones of a document share it until one of them edits it.
    List(Arc<Vec<Box<RawValue>>>),
    Other(Box<RawValue>),
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Json {
    fields: IndexMap<String, Field>,
}

fn raw(value: &impl Serialize) -> Box<RawValue> {
    serde_json::value::to_raw_value(value).expect("a JSON value always serializes")
}

/// A value as an index, if it is one.
pub(crate) fn as_index(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok()
}

/// The items of a list. Anything else has none.
pub(crate) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Parses a record. glTF lets `100.0` and `1e2` stand for an integer, and the last of two equal keys win, and serde's
/// derived readers allow neither. Going through a tree is slower, so plain records do not.
fn read<T: DeserializeOwned>(record: &RawValue) -> serde_json::Result<T> {
    let bytes = record.get().as_bytes();
    // With no early exit, this is a vector loop.
    let may_be_whole = bytes.iter().zip(&bytes[1..]).fold(false, |found, (&first, &second)| {
        found | ((first == b'.') & (second == b'0')) | (first.is_ascii_digit() & ((second | 0x20) == b'e'))
    });
    if !may_be_whole && let Ok(plain) = serde_json::from_str(record.get()) {
        return Ok(plain);
    }
    let mut tree = serde_json::from_str(record.get())?;
    make_integers(&mut tree);
    serde_json::from_value(tree)
}

/// Turns whole numbers into integers, except in `extras`, where the difference may matter to their owner.
fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => {
            fields.iter_mut().filter(|(key, _)| *key != "extras").for_each(|(_, field)| make_integers(field));
        }
        Value::Number(number) if number.is_f64() => {
            let is_whole = |float: &f64| float.is_sign_positive() && f64::from(*float as u32) == *float;
            if let Some(whole) = number.as_f64().filter(is_whole) {
                *number = (whole as u32).into();
            }
        }
        _ => {}
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Json {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> std::result::Result<Self, M::Error> {
        while let Some(name) = map.next_key::<String>()? {
            let field = if LONG_LISTS.contains(&name.as_str()) {
                Field::List(Arc::new(map.next_value::<Option<_>>()?.unwrap_or_default()))
            } else {
                let value: Box<RawValue> = map.next_value()?;
                let list = value.get().starts_with('[').then(|| serde_json::from_str(value.get()).ok());
                list.flatten().map(Arc::new).map_or(Field::Other(value), Field::List)
            };
            self.fields.insert(name, field);
        }
        Ok(self)
    }
}

impl Json {
    pub fn parse(text: &[u8]) -> serde_json::Result<Self> {
        serde_json::from_slice(text)
    }

    pub fn fields(&self) -> impl Iterator<Item = (&str, &Field)> {
        self.fields.iter().map(|(name, field)| (name.as_str(), field))
    }

    /// A top-level field that is not a list.
    pub fn field<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        match self.fields.get(name)? {
            Field::Other(value) => read(value).ok(),
            Field::List(_) => None,
        }
    }

    pub fn set_field(&mut self, name: &str, value: &Value) {
        self.fields.insert(name.to_owned(), Field::Other(raw(value)));
    }

    /// The top-level blocks of extensions, by name.
    pub fn extension_blocks(&self) -> IndexMap<String, &RawValue> {
        let Some(Field::Other(all)) = self.fields.get("extensions") else { return IndexMap::new() };
        serde_json::from_str(all.get()).unwrap_or_default()
    }

    /// The top-level block of an extension.
    pub fn extension(&self, name: &str) -> Option<Value> {
        read(self.extension_blocks().get(name)?).ok()
    }

    /// Sets the top-level block of an extension, and lists the extension as used.
    pub fn set_extension(&mut self, name: &str, block: &Value) {
        let (mut blocks, block) = (self.extension_blocks(), raw(block));
        blocks.insert(name.to_owned(), &block);
        let all = raw(&blocks);
        self.fields.insert("extensions".to_owned(), Field::Other(all));
        self.declare("extensionsUsed", name);
    }

    /// Adds a name to a list of names, unless it is there.
    pub fn declare(&mut self, list: &str, name: &str) {
        if !self.list(list).iter().any(|known| read::<String>(known).is_ok_and(|known| known == name)) {
            self.push(list, &name.into());
        }
    }

    /// The records of a top-level list, such as `nodes`. A missing list is empty.
    pub fn list(&self, name: &str) -> &[Box<RawValue>] {
        match self.fields.get(name) {
            Some(Field::List(records)) => records,
            _ => &[],
        }
    }

    pub fn list_mut(&mut self, name: &str) -> &mut Vec<Box<RawValue>> {
        let field = self.fields.entry(name.to_owned()).or_insert(Field::List(Arc::default()));
        if let Field::Other(_) = field {
            *field = Field::List(Arc::default());
        }
        let Field::List(records) = field else { unreachable!("it was just made a list") };
        Arc::make_mut(records)
    }

    /// Parses one record, usually into a type of `gltf::json`.
    pub fn get<T: DeserializeOwned>(&self, list: &str, index: usize) -> Result<T> {
        let record = self
            .list(list)
            .get(index)
            .ok_or_else(|| Error::new(format!("it refers to {list}[{index}], which it lacks")))?;
        read(record).map_err(|cause| Error::new(format!("{list}[{index}] is not valid glTF: {cause}")))
    }

    pub fn all<T: DeserializeOwned>(&self, list: &str) -> Result<Vec<T>> {
        (0..self.list(list).len()).map(|index| self.get(list, index)).collect()
    }

    /// Appends a record, and returns its index.
    pub fn push(&mut self, list: &str, record: &Value) -> usize {
        let records = self.list_mut(list);
        records.push(raw(record));
        records.len() - 1
    }

    /// Appends an index to the list under a `key` of one record.
    pub fn append(&mut self, list: &str, index: usize, key: &str, item: usize) -> Result<()> {
        self.edit(list, index, |record| {
            if let Value::Array(items) = record.entry(key).or_insert(Value::Array(Vec::new())) {
                items.push(item.into());
            }
        })
    }

    pub fn edit(&mut self, list: &str, index: usize, change: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
        let mut record = self.get(list, index)?;
        change(&mut record);
        self.list_mut(list)[index] = raw(&Value::Object(record));
        Ok(())
    }
}
