use std::path::Path;

/// Fails when a committed file differs from what generates it. `UPDATE_GENERATED=1` rewrites it instead.
pub(crate) fn assert_current(path: &str, fresh: &str) {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path);
    if std::env::var_os("UPDATE_GENERATED").is_some() {
        std::fs::write(&file, fresh).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == fresh, "{path} is out of date. Run `npm run generate`.");
}

#[test]
fn wire_bindings_are_current() {
    assert_current("bindings/wire.ts", &subthread::codegen::wire_types().unwrap());
}

#[test]
fn the_openapi_document_is_current() {
    assert_current("bindings/openapi.json", &format!("{:#}\n", subthread::openapi()));
}
