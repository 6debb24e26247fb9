//! Fields of a built-in struct of which Kubernetes allows only some together.

/// The generator has the table of these.
pub(crate) enum Union {
    /// At most one of these fields is set.
    OneOf(&'static [&'static str]),
    /// `field` makes a choice, and each setting is allowed with some of the choices.
    ChosenBy {
        field: &'static str,
        default: Option<&'static str>,
        settings: &'static [(&'static str, &'static [&'static str])],
    },
}
