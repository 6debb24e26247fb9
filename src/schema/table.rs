//! The static description of a struct: its fields, and how the server merges each.

use serde_json::Value;

use super::Schema;

pub(crate) const CONDITION_KEYS: &[&str] = &["type"];

/// A field's table, and its index there.
pub(crate) type FieldPlace = (&'static Table, usize);

/// Evaluates the merge markers that a derived type or field declares.
type Declared = fn() -> Option<Schema>;

/// The fields of a struct, or the variants of an enum.
pub struct Table {
    pub(crate) name: &'static str,
    pub(crate) fields: &'static [Field],
    pub(crate) declared: Option<Declared>,
    /// The `apiVersion` and `kind` of a generated kind.
    pub(crate) type_meta: Option<(&'static str, &'static str)>,
    pub(crate) derived: bool,
}

impl Table {
    /// The table of a struct made from a schema.
    pub const fn new(name: &'static str, fields: &'static [Field]) -> Self {
        Self {
            name,
            fields,
            declared: None,
            type_meta: None,
            derived: false,
        }
    }

    /// The table of a derived type.
    pub const fn derived(
        name: &'static str,
        fields: &'static [Field],
        declared: Option<Declared>,
    ) -> Self {
        Self {
            name,
            fields,
            declared,
            type_meta: None,
            derived: true,
        }
    }

    /// Marks the table as that of a whole kind.
    pub const fn kind(mut self, api_version: &'static str, kind: &'static str) -> Self {
        self.type_meta = Some((api_version, kind));
        self
    }

    /// The schema that the builder of the field at this index follows, and so `configuration!` and `Merge`.
    ///
    /// It can differ from the server's, so that a builder adds to a list that the CRD leaves atomic.
    /// The first of these that applies wins:
    ///
    /// 1. A derived list of `Condition` merges by `type`.
    /// 2. The field's own schema: the generated one, or the markers of its attributes.
    /// 3. The schema of the field's type: a newtype's markers, or `Set` for a set.
    ///
    /// `of_type` is that last one, if the caller knows it. A static table cannot, for a generic type.
    pub fn builder_schema(&self, index: usize, of_type: Option<Schema>) -> Option<Schema> {
        let field = self.fields.get(index)?;
        let of_type = of_type.or_else(|| field.of_type?());
        match (field.rule, of_type) {
            (_, Some(Schema::Keyed(keys, _))) if keys == CONDITION_KEYS => of_type,
            (Rule::Fixed(schema), _) => Some(schema),
            (Rule::Declared(declared), _) => declared().or(of_type),
            (Rule::Inherited, _) => of_type,
        }
    }

    /// The index of the field that has this name on the wire.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        let named = self.fields.iter().position(|field| field.is_named(name));
        named.or_else(|| {
            self.fields
                .iter()
                .position(|field| field.aliases.contains(&name))
        })
    }

    /// Like [`Self::position`], and quickest if the field is at `start` or soon after it.
    #[inline]
    pub(crate) fn position_from(&self, start: usize, name: &str) -> Option<usize> {
        let mut later = self.fields[start..].iter();
        match later.position(|field| field.is_named(name)) {
            Some(offset) => Some(start + offset),
            None => self.position(name),
        }
    }

    pub(crate) fn field(&self, name: &str) -> Option<&'static Field> {
        self.position(name).map(|index| &self.fields[index])
    }

    /// The fields whose entries stand beside the struct's own, with their indexes.
    pub(crate) fn flattened(&self) -> impl Iterator<Item = (usize, &'static Field)> {
        self.fields
            .iter()
            .enumerate()
            .filter(|(_, field)| field.flatten)
    }

    /// The schema of an entry that no field describes, if the struct can hold one.
    pub(crate) fn schema_of_undeclared(&self, parent: Schema) -> Option<Schema> {
        let (_, rest) = self.flattened().next()?;
        Some(self.schema_of(rest, parent).element())
    }

    /// The schema of one of this table's fields, in a struct whose schema is `parent`.
    #[inline]
    pub(crate) fn schema_of(&self, field: &Field, parent: Schema) -> Schema {
        // A custom resource that embeds a built-in type does not inherit its markers.
        let markers_hold = self.derived || matches!(parent, Schema::Struct(_));
        let schema = match field.rule {
            Rule::Fixed(schema) if markers_hold => return schema,
            Rule::Declared(declared) => parent.element().or_declared(declared()),
            Rule::Fixed(_) | Rule::Inherited => parent.element(),
        };
        schema.or_declared(field.type_markers.and_then(|markers| markers()))
    }
}

/// One field of a [`Table`].
pub struct Field {
    pub(crate) name: &'static str,
    pub(crate) ident: &'static str,
    pub(crate) aliases: &'static [&'static str],
    rule: Rule,
    /// See [`Table::builder_schema`].
    of_type: Option<Declared>,
    /// The markers of a derived field's type. A newtype's apply type has no other trace of them.
    type_markers: Option<Declared>,
    default: Option<KeyDefault>,
    pub(crate) flatten: bool,
    pub(crate) server_written: bool,
    pub(crate) omits_empty: bool,
}

#[derive(Clone, Copy)]
enum Rule {
    Fixed(Schema),
    Declared(Declared),
    Inherited,
}

#[derive(Clone, Copy)]
enum KeyDefault {
    Json(&'static str),
    Computed(fn() -> Option<Value>),
}

impl Field {
    /// A field with its name on the wire, its name in Rust and its schema.
    pub const fn new(name: &'static str, ident: &'static str, schema: Schema) -> Self {
        Self {
            name,
            ident,
            aliases: &[],
            rule: Rule::Fixed(schema),
            of_type: None,
            type_markers: None,
            default: None,
            flatten: false,
            server_written: false,
            omits_empty: false,
        }
    }

    /// A field of a derived type, which may declare markers.
    pub const fn derived(
        name: &'static str,
        ident: &'static str,
        declared: Option<Declared>,
    ) -> Self {
        let mut field = Self::new(name, ident, Schema::Deduced);
        field.rule = match declared {
            Some(declared) => Rule::Declared(declared),
            None => Rule::Inherited,
        };
        field
    }

    /// What the type of a derived field tells [`Table::builder_schema`].
    pub const fn of_type(mut self, of_type: Declared) -> Self {
        self.of_type = Some(of_type);
        self
    }

    /// The markers that the type of a derived field declares.
    pub const fn type_markers(mut self, markers: Declared) -> Self {
        self.type_markers = Some(markers);
        self
    }

    /// Other names under which the field is read.
    pub const fn aliases(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    /// The value, as JSON, that a list key has when an item leaves it out.
    pub const fn key_default(mut self, json: &'static str) -> Self {
        self.default = Some(KeyDefault::Json(json));
        self
    }

    /// Like [`Self::key_default`], for a default that only code can give.
    pub const fn computed_default(mut self, default: fn() -> Option<Value>) -> Self {
        self.default = Some(KeyDefault::Computed(default));
        self
    }

    /// The field's entries stand beside those of its struct.
    pub const fn flatten(mut self) -> Self {
        self.flatten = true;
        self
    }

    /// `to_apply` leaves the field out.
    pub const fn server_written(mut self) -> Self {
        self.server_written = true;
        self
    }

    /// k8s-openapi reads the field as `""` when the object lacks it.
    pub const fn omits_empty(mut self) -> Self {
        self.omits_empty = true;
        self
    }

    #[inline]
    fn is_named(&self, name: &str) -> bool {
        self.name == name && !self.flatten
    }

    pub(crate) fn default_value(&self) -> Option<Value> {
        match self.default? {
            KeyDefault::Json(json) => serde_json::from_str(json).ok(),
            KeyDefault::Computed(default) => default(),
        }
    }
}
