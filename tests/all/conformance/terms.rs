//! The authors and terms of use of VRM avatars.

use serde_json::{Value, json};

use super::avatars::{PARTNER, scene, vrm0, vrm1};
use crate::support::{Glb, Studio};

fn strict_vrm1() -> Glb {
    let mut file = vrm1();
    // What a VRM 1.0 does not allow, it forbids.
    file.json["extensions"]["VRMC_vrm"]["meta"] =
        json!({ "name": "Private", "authors": ["Al"], "licenseUrl": "https://vrm.dev/licenses/1.0/" });
    file
}

fn strict_vrm0() -> Glb {
    let mut file = vrm0();
    file.json["extensions"]["VRM"]["meta"] =
        json!({ "title": "Private", "author": "Al", "licenseName": "CC_BY_NC_ND", "allowedUserName": "OnlyAuthor" });
    file
}

#[test]
fn terms_are_shown_and_a_bake_warns_if_they_forbid_it() {
    let studio = Studio::new();
    for (avatar, is_strict) in [(strict_vrm1(), true), (strict_vrm0(), true), (vrm1(), false), (vrm0(), false)] {
        studio.file("avatar.vrm", avatar.to_bytes());
        let (author, modification) =
            if is_strict { ("Al", "prohibited") } else { ("ikbake", "allowModificationRedistribution") };
        let terms = &studio.run(0, "inspect avatar.vrm --json").json()["terms"];
        assert_eq!([&terms["authors"][0], &terms["permissions"]["modification"]], [author, modification]);
        let listing = studio.run(0, "inspect avatar.vrm").data;
        assert!(listing.contains(&format!("by {author}")) && listing.contains(modification), "{listing}");
        let messages = studio.run(0, "bake samples/moves.motn --clip walk --onto avatar.vrm -o out.vrm").messages;
        assert_eq!(messages.contains("forbid modifying it; ask Al"), is_strict, "{messages}");
    }
}

#[track_caller]
fn assert_has(meta: &Value, expected: Value) {
    expected.as_object().unwrap().iter().for_each(|(key, value)| assert_eq!(meta[key], *value, "{key}"));
}

#[test]
fn a_scene_allows_only_what_all_its_avatars_do() {
    let strict = json!({
        "avatarPermission": "onlyAuthor", "commercialUsage": "personalNonProfit", "creditNotation": "required",
        "modification": "prohibited", "authors": ["ikbake", "Al"],
    });
    for (guest, may_be_passed_on) in [(strict_vrm1(), false), (strict_vrm0(), true)] {
        let new = scene(&vrm1(), &guest, PARTNER);
        assert_has(&new.json["extensions"]["VRMC_vrm"]["meta"], strict.clone());
        assert_eq!(new.json["extensions"]["VRMC_vrm"]["meta"]["allowRedistribution"], may_be_passed_on);

        let licence = if may_be_passed_on { "Other" } else { "Redistribution_Prohibited" };
        assert_has(
            &scene(&vrm0(), &guest, PARTNER).json["extensions"]["VRM"]["meta"],
            json!({ "allowedUserName": "OnlyAuthor", "commercialUssageName": "Disallow", "licenseName": licence, "author": "ikbake, Al" }),
        );

        let plain = scene(&Glb::character("stocky"), &guest, PARTNER);
        let notice = plain.json["asset"]["copyright"].as_str().unwrap();
        assert!(notice.contains("by Al") && notice.contains("modification: prohibited"), "{notice}");
    }
    let meta = &scene(&strict_vrm1(), &vrm1(), PARTNER).json["extensions"]["VRMC_vrm"]["meta"];
    assert!(meta["modification"].is_null() && meta["allowRedistribution"].is_null(), "{meta}");
}
