//! The rules on tiny crates, to show that they catch what they should and nothing else.

use crate::rules::{circles, imports_against_the_order, modules_outside_the_layers};
use crate::source::Crate;

fn tiny(files: &[(&str, &str)]) -> Crate {
    let read = |name: &str| files.iter().find(|file| file.0 == name).map(|file| file.1.into());
    Crate::parse("lib.rs", &read).unwrap()
}

/// The circles when `b.rs` uses `A` from `a.rs`, which also holds `code`.
fn circles_with(code: &str) -> Vec<String> {
    circles(&tiny(&[
        ("lib.rs", "mod a; mod b; mod all; pub use b::B as Renamed;"),
        ("all/mod.rs", "pub use crate::a::*; pub use crate::b::*;"),
        ("a.rs", &format!("{code} pub struct A;")),
        ("b.rs", "use crate::a::A; pub struct B(A);"),
    ]))
}

#[test]
fn a_circle_is_caught_however_the_import_is_written() {
    for code in [
        "use crate::b::B;",
        "use crate::Renamed;",
        "use crate::all::B;",
        "use crate::all::*; fn f(_: B) {}",
        "use super::{b::{self}}; fn f(_: Vec<b::B>) {}",
        "fn f() { use crate::b::B; }",
        "fn f() { super::b::B::new(); }",
        "fn f() { assert!(matches!(x, crate::Renamed(_))); }",
        "mod inline { use super::super::b::B; }",
        "pub use crate::b::B; fn f(_: B) {}",
    ] {
        let circle = "a.rs uses B from b.rs\n  and b.rs uses A from a.rs";
        assert_eq!(circles_with(code), [circle], "{code}");
    }
}

#[test]
fn re_exports_docs_and_namesakes_make_no_circle() {
    for code in [
        "pub use crate::b::B;",
        "pub(crate) use crate::b::*;",
        "/// See [`crate::b::B`].\n",
        "use other::b::B; fn f(_: B) {}",
        "use crate::all::*; struct B; fn f(_: B) {}",
    ] {
        assert_eq!(circles_with(code), [""; 0], "{code}");
    }
}

#[test]
fn a_longer_circle_through_a_parent_is_told_once() {
    let source = tiny(&[
        ("lib.rs", "mod a; mod b; const N: u8 = a::N;"),
        ("a.rs", "pub const N: u8 = crate::b::N;"),
        ("b.rs", "pub const N: u8 = super::N;"),
    ]);
    let steps = ["a.rs uses N from b.rs", "b.rs uses N from lib.rs", "lib.rs uses N from a.rs"];
    assert_eq!(circles(&source), [steps.join("\n  and ")]);
}

#[test]
fn a_layer_may_use_neither_a_later_one_nor_its_equal_nor_the_root() {
    let core = tiny(&[
        ("lib.rs", "mod base; mod wire; mod peer; mod backbone; pub use wire::Frame; struct Top;"),
        ("base.rs", "pub use crate::Frame; pub struct Time;"),
        ("wire.rs", "use crate::{Top, base::Time}; pub struct Frame;"),
        ("peer.rs", "use crate::Frame; pub struct Peer;"),
        ("backbone.rs", "use crate::{base::Time, peer::Peer};"),
    ]);
    let complaints = [
        "backbone.rs uses Peer from peer.rs",
        "base.rs uses Frame from wire.rs",
        "wire.rs uses Top from lib.rs",
    ];
    assert_eq!(imports_against_the_order(&core), complaints);
}

#[test]
fn a_top_module_that_is_no_layer_is_caught() {
    let core = tiny(&[("lib.rs", "mod base { mod time {} } mod utils {}")]);
    assert_eq!(modules_outside_the_layers(&core), ["`utils` is not a layer; move it into one"]);
}
