//! The committed header is the one that the source gives.

use std::path::Path;

#[test]
fn the_header_is_not_stale() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let config = cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap();
    let mut generated = Vec::new();
    cbindgen::Builder::new()
        .with_config(config)
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut generated);
    let header = folder.join("../include/edgedag.h");
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&header, &generated).unwrap();
    }
    assert!(
        std::fs::read(header).unwrap() == generated,
        "include/edgedag.h is stale: run this test with UPDATE=1"
    );
}
