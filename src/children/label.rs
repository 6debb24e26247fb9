//! The label that marks our children.

use kube::core::ObjectMeta;

use crate::schema::names::is_label_value;

use crate::client::request::manager;

/// It and its value are stored in users' objects, and so must never change.
pub(super) const LABEL: &str = "kube-apply/manager";

/// The manager's name, or a hash of it where that is no label value.
pub(super) fn label_value(manager: &str) -> String {
    if is_label_value(manager) {
        manager.to_owned()
    } else {
        format!("{:016x}", manager::stored_hash(manager))
    }
}

pub(super) fn has_label(object: &ObjectMeta, label: &str) -> bool {
    object
        .labels
        .as_ref()
        .and_then(|labels| labels.get(LABEL))
        .is_some_and(|value| value == label)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_labels_value_is_a_stored_format() {
        let long = "m".repeat(64);
        for (manager, value) in [
            ("website-controller", "website-controller"),
            (&long[1..], &long[1..]),
            (&long, "36ede686398dc5e5"),
            ("example.com/websites", "15f25092df1c9e71"),
            ("-a", "07d05b07b498591b"),
        ] {
            assert_eq!(
                (LABEL, label_value(manager).as_str()),
                ("kube-apply/manager", value)
            );
        }
    }
}
