//! The macros, in a crate whose only dependency is a renamed kube-apply.

#![deny(clippy::pedantic)]

use ssa::prelude::*;

/// A struct with markers, whose expansion uses the most.
#[derive(ApplyConfiguration)]
pub struct Shelf {
    #[apply(list_keys("name"))]
    items: Vec<Item>,
    size: Option<Size>,
}

/// An item of a keyed list.
#[derive(ApplyConfiguration)]
pub struct Item {
    name: String,
}

/// An enum with a twin.
#[derive(ApplyConfiguration)]
pub enum Size {
    /// A struct variant.
    Fixed {
        /// Its field.
        meters: u8,
    },
}

#[test]
fn the_expansion_finds_the_crate_under_its_new_name() {
    let shelf = Shelf {
        items: vec![Item { name: "a".into() }],
        size: Some(Size::Fixed { meters: 2 }),
    };
    let built = shelf
        .to_apply()
        .with_items([ItemApply::default().with_name("a")]);
    assert_eq!(format!("{built:?}"), format!("{:?}", shelf.to_apply()));
    assert_eq!(built.size, Some(SizeApply::Fixed { meters: Some(2) }));
}

#[test]
fn so_does_the_expansion_of_configuration() {
    let name = Some("a");
    let shelf = configuration!(ShelfApply { items: [{ name?: name }] });
    assert_eq!(
        shelf,
        ShelfApply::default().with_items([ItemApply::default().with_name("a")])
    );
}
