//! The label that marks our children.

use kube::core::ObjectMeta;

use crate::client::guarded::has_applied_label;
use crate::client::request::manager;
use crate::fields::entries;
use crate::schema::names::is_label_value;

/// It and its value are stored in users' objects, and so must never change.
pub(super) const LABEL: &str = "kube-apply/manager";

/// One manager's label.
pub(super) struct Label {
    manager: String,
    /// The manager's name, or a hash of it where that is no label value.
    pub value: String,
}

/// How an object has the label.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Labelling {
    Absent,
    /// The object has lost its entries.
    Unowned,
    /// A copy of a child keeps the label and the reference, but not the entry that owns the label.
    Copied,
    Applied,
}

impl Label {
    pub fn of(manager: &str) -> Self {
        let value = match is_label_value(manager) {
            true => manager.to_owned(),
            false => format!("{:016x}", manager::stored_hash(manager)),
        };
        Self {
            manager: manager.to_owned(),
            value,
        }
    }

    pub fn selector(&self) -> String {
        format!("{LABEL}={}", self.value)
    }

    pub fn on(&self, object: &ObjectMeta) -> Labelling {
        if object.labels.as_ref().and_then(|labels| labels.get(LABEL)) != Some(&self.value) {
            Labelling::Absent
        } else if has_applied_label(object, &self.manager, LABEL) {
            Labelling::Applied
        } else if entries(object).is_empty() {
            Labelling::Unowned
        } else {
            Labelling::Copied
        }
    }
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
                (LABEL, Label::of(manager).value.as_str()),
                ("kube-apply/manager", value)
            );
        }
    }
}
