//! No files of a crate import each other in a circle, and the core's layers keep their order.
//!
//! A file imports what it names in a private `use` or in its code, from the file that defines it.
//! `mod`, `pub use` and links in docs make no circle.

mod examples;
mod imports;
mod rules;
mod source;

use std::fs;
use std::path::Path;

use source::Crate;

const CORE: &str = env!("CARGO_MANIFEST_DIR");

fn parse(package: &Path, root: &str) -> Option<Crate> {
    Crate::parse(root, &|file| fs::read_to_string(package.join("src").join(file)).ok())
}

fn core() -> Crate {
    parse(Path::new(CORE), "lib.rs").unwrap()
}

#[track_caller]
fn assert_none(complaints: &[String]) {
    assert!(complaints.is_empty(), "\n{}\n", complaints.join("\n"));
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut complaints = Vec::new();
    for package in fs::read_dir(Path::new(CORE).join("..")).unwrap().map(Result::unwrap) {
        let roots = ["lib.rs", "main.rs"].into_iter();
        for source in roots.filter_map(|root| parse(&package.path(), root)) {
            let (name, circles) = (package.file_name(), rules::circles(&source));
            complaints.extend(circles.iter().map(|circle| format!("{}: {circle}", name.display())));
        }
    }
    assert_none(&complaints);
}

#[test]
fn each_layer_of_the_core_uses_only_those_before_it() {
    assert_none(&rules::imports_against_the_order(&core()));
}

#[test]
fn every_top_module_of_the_core_is_a_layer() {
    assert_none(&rules::modules_outside_the_layers(&core()));
}
