//! New objects and their connections, and the bookkeeping that goes with them.

use std::collections::HashSet;

use ikbake_formats::fbx::{Fbx, Node, Packed, Property};
use indexmap::IndexMap;

use crate::Result;

/// The id of the scene's root.
pub(super) const ROOT: i64 = 0;

pub(super) struct Objects {
    objects: Packed,
    connections: Packed,
    /// How many objects there are of each kind.
    counts: IndexMap<&'static str, usize>,
    /// The first failure to store one.
    stored: ikbake_formats::Result<()>,
    /// The ids that the file has.
    taken: HashSet<i64>,
    last_id: i64,
}

/// An entry of `Properties70`. `kind` is its type, its label and its flags.
pub(super) fn property(name: &str, kind: [&str; 3], values: impl IntoIterator<Item = Property>) -> Node {
    Node::new("P", [name].into_iter().chain(kind).map(Property::from).chain(values))
}

pub(super) fn properties(entries: impl IntoIterator<Item = Node>) -> Node {
    Node::new("Properties70", []).with(entries)
}

pub(super) fn integer(name: &str, value: i32) -> Node {
    property(name, ["int", "Integer", ""], [value.into()])
}

pub(super) fn choice(name: &str, value: i32) -> Node {
    property(name, ["enum", "", ""], [value.into()])
}

/// A name without the bytes that would end it.
pub(super) fn clean(name: &str) -> String {
    name.replace(char::is_control, "_")
}

/// An object's name without its class.
pub(super) fn object_name(object: &Node) -> &[u8] {
    object.text(1).and_then(|text| text.split(|&byte| byte == 0).next()).unwrap_or_default()
}

impl Objects {
    /// For objects that are to join those of a file.
    pub fn after(file: &Fbx) -> Self {
        let listed = ["Objects", "Documents"].into_iter().filter_map(|list| file.root.child(list));
        let taken = listed.flat_map(|list| &list.children).filter_map(|object| object.id(0)).collect();
        let [objects, connections] = [(); 2].map(|()| Packed::for_file(file));
        Self { objects, connections, counts: IndexMap::new(), stored: Ok(()), taken, last_id: 1_000_000 }
    }

    /// Adds an object, and returns its id. `kind` is the name of its node, its class and its subclass.
    pub fn add(&mut self, kind: [&'static str; 3], name: &str, children: impl IntoIterator<Item = Node>) -> i64 {
        self.last_id += 1;
        while self.taken.contains(&self.last_id) {
            self.last_id += 1;
        }
        let [node, class, subclass] = kind;
        let heading = [self.last_id.into(), format!("{}\0\x01{class}", clean(name)).as_str().into(), subclass.into()];
        self.stored = self.stored.clone().and(self.objects.push(&Node::new(node, heading).with(children)));
        *self.counts.entry(node).or_default() += 1;
        self.last_id
    }

    pub fn connect(&mut self, child: i64, parent: i64) {
        self.link(["OO".into(), child.into(), parent.into()]);
    }

    /// Has `child` drive a property of `owner`.
    pub fn drive(&mut self, child: i64, owner: i64, property: &str) {
        self.link(["OP".into(), child.into(), owner.into(), property.into()]);
    }

    fn link(&mut self, ends: impl IntoIterator<Item = Property>) {
        self.stored = self.stored.clone().and(self.connections.push(&Node::new("C", ends)));
    }

    /// The bytes of a file with these objects after its own.
    pub fn into_bytes(mut self, mut file: Fbx) -> Result<Vec<u8>> {
        self.stored?;
        let own = &file.root.child_mut("Objects").children;
        // The global settings count as an object.
        let total = 1 + own.len() + self.counts.values().sum::<usize>();
        for (kind, count) in &mut self.counts {
            *count += own.iter().filter(|object| object.is(kind)).count();
        }

        // Autodesk's SDK passes over objects of a kind that is not defined.
        let definitions = file.root.child_mut("Definitions");
        definitions.child_mut("Count").set_value(total as i32);
        for (kind, count) in self.counts {
            let defined =
                definitions.children.iter().position(|definition| definition.text(0) == Some(kind.as_bytes()));
            let index = defined.unwrap_or_else(|| {
                definitions.children.push(Node::value("ObjectType", kind));
                definitions.children.len() - 1
            });
            definitions.children[index].child_mut("Count").set_value(count as i32);
        }
        Ok(file.to_bytes_with(vec![("Objects", self.objects), ("Connections", self.connections)])?)
    }
}
