//! The expression after a `?`, which is an `Option` or a reference to one.

/// The expression's value.
pub struct Optional<V>(pub V);

impl<T> Optional<Option<T>> {
    /// The compiler prefers this to the method of [`Borrowed`], and so infers an `Option` where the type is open.
    pub fn content(self) -> Option<T> {
        self.0
    }
}

/// `content` for anything but an `Option` itself.
pub trait Borrowed<V> {
    /// A reference to what the `Option` holds.
    fn content<T>(self) -> Option<T>
    where
        V: OptionReference<T>;
}

impl<V> Borrowed<V> for Optional<V> {
    fn content<T>(self) -> Option<T>
    where
        V: OptionReference<T>,
    {
        self.0.content()
    }
}

#[diagnostic::on_unimplemented(
    message = "`?` is for an `Option`, and this is `{Self}`",
    label = "remove the `?` before this"
)]
pub trait OptionReference<T> {
    fn content(self) -> Option<T>;
}

#[diagnostic::do_not_recommend]
impl<'a, T> OptionReference<&'a T> for &'a Option<T> {
    fn content(self) -> Option<&'a T> {
        self.as_ref()
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T> OptionReference<&'a T> for &&'a Option<T> {
    fn content(self) -> Option<&'a T> {
        self.as_ref()
    }
}

#[diagnostic::do_not_recommend]
impl<'a, T> OptionReference<&'a T> for &'a mut Option<T> {
    fn content(self) -> Option<&'a T> {
        self.as_ref()
    }
}
