use serde_json::{Value, json};

use crate::{diff, diff_as_json};

fn submodule(name: &str, pin: Option<&str>, patches: Value) -> Value {
    json!({"submodule_name": name, "submodule_path": format!("lib/{name}"), "submodule_url": null,
        "pin_sha": pin, "patches": patches})
}

/// "change name" for each row.
fn rows(found: &Value, table: &str) -> Vec<String> {
    let text = |row: &Value, key: &str| row[key].as_str().unwrap().to_owned();
    found[table]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| text(row, "change") + " " + &text(row, "name"))
        .collect()
}

#[test]
fn submodules_and_patches_are_added_removed_and_changed() {
    let a = json!({"the_rock_commit": "1", "submodules": [
        submodule("bumped", Some("a"), json!(["p/0001-gone.patch", "p/0002-x.patch", "p/0003-y.patch"])),
        submodule("gone", None, json!(["q/0001-z.patch"])),
        submodule("pinned", None, Value::Null),
    ]});
    let b = json!({"the_rock_commit": null, "submodules": [
        submodule("pinned", Some("c"), json!([])),
        submodule("bumped", Some("b"), json!(["p/0001-y.patch", "p/0002-x.patch", "p/0003-new.patch"])),
        {"submodule_name": null, "submodule_path": "lib\\new"},
    ]});
    let found = diff_as_json(&a, &b);
    assert_eq!(rows(&found, "source"), ["changed the_rock_commit"]);
    assert_eq!(
        rows(&found, "submodules"),
        ["changed bumped", "removed gone", "changed pinned", "added lib/new"]
    );
    assert_eq!(
        rows(&found, "patches"),
        [
            "removed bumped: gone.patch",
            "added bumped: new.patch",
            "changed bumped: y.patch",
            "changed bumped: order",
            "removed gone: z.patch"
        ]
    );
    let (code, text, _) = diff(a, b, &[]);
    assert!(code == 1 && text.contains("changed     bumped  a -> b"), "{text}");
}

#[test]
fn a_manifest_written_on_windows_is_the_same() {
    let with = |patch| json!({"submodules": [submodule("a", Some("1"), json!([patch, null]))]});
    assert_eq!(diff(with("p/a/0001-x.patch"), with("p\\a\\0001-x.patch"), &[]).0, 0);
}
