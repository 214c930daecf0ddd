//! The authors and terms of use of a VRM avatar, and what becomes of them when two files are joined.

use std::fmt;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Document, items};

/// One thing that an avatar's terms allow or forbid.
struct Permission {
    /// Its key in VRM 1.0.
    key: &'static str,
    /// Its values there, from the strictest, which is the default. A value's index is its level.
    values: &'static [&'static str],
    /// Its key in VRM 0.x, with the value for each level. That version leaves the others to its licence.
    old: Option<(&'static str, &'static [&'static str])>,
}

const FLAG: &[&str] = &["false", "true"];
const OLD_FLAG: &[&str] = &["Disallow", "Allow"];
const COMMERCE: &str = "commercialUsage";
const CREDIT: &str = "creditNotation";
const REDISTRIBUTION: &str = "allowRedistribution";
const MODIFICATION: &str = "modification";
const NO_REDISTRIBUTION: &str = "Redistribution_Prohibited";

const PERMISSIONS: [Permission; 9] = [
    Permission {
        key: "avatarPermission",
        values: &["onlyAuthor", "onlySeparatelyLicensedPerson", "everyone"],
        old: Some(("allowedUserName", &["OnlyAuthor", "ExplicitlyLicensedPerson", "Everyone"])),
    },
    Permission { key: "allowExcessivelyViolentUsage", values: FLAG, old: Some(("violentUssageName", OLD_FLAG)) },
    Permission { key: "allowExcessivelySexualUsage", values: FLAG, old: Some(("sexualUssageName", OLD_FLAG)) },
    Permission {
        key: COMMERCE,
        values: &["personalNonProfit", "personalProfit", "corporation"],
        old: Some(("commercialUssageName", &["Disallow", "Disallow", "Allow"])),
    },
    Permission { key: "allowPoliticalOrReligiousUsage", values: FLAG, old: None },
    Permission { key: "allowAntisocialOrHateUsage", values: FLAG, old: None },
    Permission { key: CREDIT, values: &["required", "unnecessary"], old: None },
    Permission { key: REDISTRIBUTION, values: FLAG, old: None },
    Permission {
        key: MODIFICATION,
        values: &["prohibited", "allowModification", "allowModificationRedistribution"],
        old: None,
    },
];

/// The keys of either version whose text is part of the terms.
const NOTICES: [&str; 6] = [
    "copyrightInformation",
    "licenseName",
    "licenseUrl",
    "otherLicenseUrl",
    "otherPermissionUrl",
    "thirdPartyLicenses",
];

/// Who made a VRM avatar, and what they allow.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Terms {
    /// The avatar's name.
    pub name: String,
    /// Its authors.
    pub authors: Vec<String>,
    /// Its copyright notice and its licences, under the file's own keys.
    pub notices: IndexMap<&'static str, String>,
    /// What it allows, in the keys and values of VRM 1.0. What a VRM 0.x does not say is left out.
    pub permissions: IndexMap<&'static str, &'static str>,
    /// Whether they forbid changing the avatar.
    pub forbids_modification: bool,
}

impl Permission {
    fn level_in(&self, meta: &Value) -> usize {
        let value = &meta[self.key];
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.values.iter().position(|known| *known == text).unwrap_or(0)
    }

    /// `None` if the `meta` of a VRM 0.x does not say.
    fn level_in_old(&self, meta: &Value) -> Option<usize> {
        let licence = meta["licenseName"].as_str().unwrap_or_default();
        if self.key == COMMERCE && licence.contains("_NC") {
            return Some(0);
        }
        if let Some((key, values)) = self.old {
            return values.iter().position(|known| meta[key] == *known);
        }
        // VRoid Hub spells out its terms in the query of a licence's address.
        let hub = |term: &str, strict: &str, loose: &str| {
            let address = meta["otherLicenseUrl"].as_str().or(meta["otherPermissionUrl"].as_str())?;
            let value = address.split(['?', '&']).find_map(|pair| pair.strip_prefix(term)?.strip_prefix('='))?;
            [strict, loose].iter().position(|known| *known == value)
        };
        let is_creative_commons = licence.starts_with("CC");
        match self.key {
            CREDIT if is_creative_commons => Some(usize::from(licence == "CC0")),
            CREDIT => hub("credit", "necessary", "unnecessary"),
            REDISTRIBUTION if is_creative_commons => Some(1),
            REDISTRIBUTION if licence == NO_REDISTRIBUTION => Some(0),
            REDISTRIBUTION => hub("redistribution", "disallow", "allow"),
            MODIFICATION if is_creative_commons => Some(if licence.ends_with("_ND") { 0 } else { 2 }),
            MODIFICATION => hub("modification", "disallow", "allow").map(|level| 2 * level),
            _ => None,
        }
    }
}

impl Terms {
    fn read(meta: &Value, is_old: bool) -> Self {
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let mut permissions = IndexMap::new();
        for permission in &PERMISSIONS {
            let level = if is_old { permission.level_in_old(meta) } else { Some(permission.level_in(meta)) };
            permissions.extend(level.map(|level| (permission.key, permission.values[level])));
        }
        Self {
            name: text(&meta[if is_old { "title" } else { "name" }]).unwrap_or_default(),
            authors: items(&meta["authors"]).iter().chain([&meta["author"]]).filter_map(text).collect(),
            notices: NOTICES.into_iter().filter_map(|key| Some((key, text(&meta[key])?))).collect(),
            forbids_modification: permissions.get(MODIFICATION) == Some(&"prohibited"),
            permissions,
        }
    }

    /// Its authors, as a sentence names them.
    pub fn credit(&self) -> String {
        if self.authors.is_empty() { "its unnamed author".into() } else { self.authors.join(", ") }
    }

    /// What they do not say is not allowed.
    fn level(&self, permission: &Permission) -> usize {
        let stated = self.permissions.get(permission.key);
        permission.values.iter().position(|known| Some(known) == stated).unwrap_or(0)
    }

    fn is_stricter(&self, other: &Self, permission: &Permission) -> bool {
        self.level(permission) < other.level(permission)
    }

    /// Makes the `meta` of a VRM 1.0, whose terms are `own`, at least as strict as these.
    fn restrict(&self, own: &Self, meta: &mut Value) {
        for permission in PERMISSIONS.iter().filter(|permission| self.is_stricter(own, permission)) {
            let value = permission.values[self.level(permission)];
            meta[permission.key] = value.parse().map_or(json!(value), Value::Bool);
        }
        meta["authors"] = self.authors_after(own).into();
        meta["thirdPartyLicenses"] = match own.notices.get("thirdPartyLicenses") {
            Some(earlier) => format!("{earlier}\n{self}").into(),
            None => self.to_string().into(),
        };
    }

    /// The same for a VRM 0.x, which can name only one licence.
    fn restrict_old(&self, own: &Self, meta: &mut Value) {
        let licence = |terms: &Self| terms.notices.get("licenseName").cloned().unwrap_or_default();
        let mut outgrows_licence = licence(self).ends_with("_SA") && licence(self) != licence(own);
        for permission in PERMISSIONS.iter().filter(|permission| self.is_stricter(own, permission)) {
            if let Some((key, values)) = permission.old {
                meta[key] = values[self.level(permission)].into();
            }
            outgrows_licence |= matches!(permission.key, COMMERCE | CREDIT | REDISTRIBUTION | MODIFICATION);
        }
        if outgrows_licence && licence(own) != NO_REDISTRIBUTION {
            let is_private = self.permissions.get(REDISTRIBUTION) == Some(&"false");
            meta["licenseName"] = if is_private { NO_REDISTRIBUTION } else { "Other" }.into();
            // These would grant again what has just been taken away. The copyright notice keeps them.
            [meta["otherLicenseUrl"], meta["otherPermissionUrl"]] = [json!(""), json!("")];
        }
        meta["author"] = self.authors_after(own).join(", ").into();
    }

    fn authors_after(&self, own: &Self) -> Vec<String> {
        let added = self.authors.iter().filter(|author| !own.authors.contains(author));
        own.authors.iter().chain(added).cloned().collect()
    }
}

impl fmt::Display for Terms {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let notices = self.notices.iter().map(|(key, text)| format!("{key}: {text}"));
        let permissions = self.permissions.iter().map(|(key, value)| format!("{key}: {value}"));
        let terms = Vec::from_iter(notices.chain(permissions)).join(", ");
        write!(f, "\"{}\" by {} ({terms})", self.name, self.credit())
    }
}

impl Document {
    /// The terms of a VRM avatar, if it has any.
    pub fn terms(&self) -> Option<Terms> {
        let is_old = self.is_vrm0();
        let block = self.json.extension(if is_old { "VRM" } else { "VRMC_vrm" })?;
        block["meta"].is_object().then(|| Terms::read(&block["meta"], is_old))
    }

    /// Takes on the terms of an avatar that joins it. Its own `meta` then allows only what both do.
    pub(super) fn merge_terms(&mut self, added: &Terms) {
        for (extension, is_old) in [("VRMC_vrm", false), ("VRM", true)] {
            let Some(mut block) = self.json.extension(extension).filter(|block| block["meta"].is_object()) else {
                continue;
            };
            let own = Terms::read(&block["meta"], is_old);
            if own == *added {
                continue;
            }
            self.add_copyright(&own.to_string());
            if is_old {
                added.restrict_old(&own, &mut block["meta"]);
            } else {
                added.restrict(&own, &mut block["meta"]);
            }
            self.json.set_extension(extension, &block);
        }
        self.add_copyright(&added.to_string());
    }
}
