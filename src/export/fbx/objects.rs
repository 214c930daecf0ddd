//! New objects and their connections, and the bookkeeping that goes with them.

use std::collections::HashSet;

use ikbake_formats::fbx::{Fbx, Node, Property};

/// The id of the scene's root.
pub(super) const ROOT: i64 = 0;

pub(super) struct Objects {
    objects: Vec<Node>,
    connections: Vec<Node>,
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
        Self { objects: Vec::new(), connections: Vec::new(), taken, last_id: 1_000_000 }
    }

    /// Adds an object, and returns its id. `kind` is the name of its node, its class and its subclass.
    pub fn add(&mut self, kind: [&str; 3], name: &str, children: impl IntoIterator<Item = Node>) -> i64 {
        self.last_id += 1;
        while self.taken.contains(&self.last_id) {
            self.last_id += 1;
        }
        let [node, class, subclass] = kind;
        let full_name = format!("{}\0\x01{class}", clean(name));
        self.objects
            .push(Node::new(node, [self.last_id.into(), full_name.as_str().into(), subclass.into()]).with(children));
        self.last_id
    }

    pub fn connect(&mut self, child: i64, parent: i64) {
        self.connections.push(Node::new("C", ["OO".into(), child.into(), parent.into()]));
    }

    /// Has `child` drive a property of `owner`.
    pub fn drive(&mut self, child: i64, owner: i64, property: &str) {
        self.connections.push(Node::new("C", ["OP".into(), child.into(), owner.into(), property.into()]));
    }

    pub fn add_to(self, file: &mut Fbx) {
        let mut kinds = Vec::<Vec<u8>>::new();
        for object in &self.objects {
            if !kinds.contains(&object.name) {
                kinds.push(object.name.clone());
            }
        }
        file.root.child_mut("Connections").children.extend(self.connections);
        let objects = &mut file.root.child_mut("Objects").children;
        objects.extend(self.objects);
        let count = |kind: &Vec<u8>| objects.iter().filter(|object| object.name == *kind).count() as i32;
        let (counts, total): (Vec<_>, _) = (kinds.iter().map(count).collect(), objects.len() as i32);

        // Autodesk's SDK passes over objects of a kind that is not defined.
        let definitions = file.root.child_mut("Definitions");
        // The global settings count as an object.
        definitions.child_mut("Count").set_value(total + 1);
        for (kind, count) in kinds.into_iter().zip(counts) {
            let defined = definitions.children.iter().position(|definition| definition.text(0) == Some(&kind));
            let index = defined.unwrap_or_else(|| {
                definitions.children.push(Node::value("ObjectType", Property::Text(kind)));
                definitions.children.len() - 1
            });
            definitions.children[index].child_mut("Count").set_value(count);
        }
    }
}
