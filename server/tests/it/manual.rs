//! The manual's TOML samples.

use std::{fs, path::Path};

use subthread::config::Config;

#[test]
fn every_toml_sample_has_known_keys_and_values_of_the_right_kind() {
    let folder = tempfile::tempdir().unwrap();
    let (mut samples, mut problems) = (0, Vec::new());
    for page in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs")).unwrap() {
        let page = page.unwrap().path();
        if page.is_dir() {
            continue;
        }
        for block in fs::read_to_string(&page).unwrap().split("```toml").skip(1) {
            let sample = block.split_once("```").unwrap().0;
            let file = folder.path().join(page.file_name().unwrap());
            // A sample is a part of a config, and a whole one has an agent.
            fs::write(&file, format!("{sample}\n[agents.another]")).unwrap();
            problems.extend(Config::load(&file).err().map(|problems| problems.to_string()));
            samples += 1;
        }
    }
    assert!(samples > 0);
    assert_eq!(problems, Vec::<String>::new());
}
