//! From rustdoc's JSON to a flat list of all that a program can rely on.

use std::collections::{BTreeMap, HashMap};

use serde_json::Value;

use super::signature::{HIDDEN, Signatures};

/// The signature of each part, by what to call it. An API may gain parts, and nothing else.
pub(super) type Api = BTreeMap<String, String>;

const AUTO_TRAITS: [&str; 5] = ["Send", "Sync", "Unpin", "UnwindSafe", "RefUnwindSafe"];

pub(super) fn breaks(old: &Api, new: &Api) -> Vec<String> {
    let of_part = |(part, was): (&String, &String)| match new.get(part) {
        None => Some(format!("gone: {part}")),
        Some(is) if part.starts_with("impl ") && demands_no_more(is, was) => None,
        Some(is) if is != was => Some(format!("changed: {part}\n    was {was}\n    is  {is}")),
        Some(_) => None,
    };
    old.iter().filter_map(of_part).collect()
}

fn demands_no_more(is: &str, was: &str) -> bool {
    is.lines()
        .all(|demand| was.lines().any(|old| old == demand))
}

/// `others` are the crates from which this one may pass on names by a glob.
pub(super) fn read(json: &Value, others: &[&Value]) -> Api {
    let krate = Crate(json);
    let mut exports = Vec::new();
    krate.exports(krate.root(), krate.name(), others, &mut exports);

    // The longest go first, so that an item is left with its shortest path.
    exports.sort_by(|(left, _), (right, _)| (right.len(), right).cmp(&(left.len(), left)));
    let public_paths: HashMap<_, _> = exports
        .iter()
        .filter_map(|(path, export)| match export {
            Export::Own(item) => Some((item["id"].as_u64()?, path.as_str())),
            Export::Foreign => None,
        })
        .collect();
    let mut reader = Reader {
        krate,
        signatures: Signatures::new(json, &public_paths),
        api: Api::new(),
    };
    for (path, export) in &exports {
        match export {
            Export::Own(item) => reader.item(path, item),
            Export::Foreign => reader.add(format!("use {path}"), String::new()),
        }
    }
    for item in json["index"]
        .as_object()
        .into_iter()
        .flat_map(|index| index.values())
    {
        if let ("impl", block) = kind_of(item) {
            reader.impl_block(block);
        }
    }
    reader.api
}

pub(super) fn elements(array: &Value) -> impl Iterator<Item = &Value> + Clone {
    array.as_array().into_iter().flatten()
}

/// Such as `struct`, with what is particular to that kind.
fn kind_of(item: &Value) -> (&str, &Value) {
    let inner = item["inner"]
        .as_object()
        .and_then(|inner| inner.iter().next());
    inner.map_or(("", &Value::Null), |(kind, inner)| (kind, inner))
}

fn name_of(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}

fn is_exhaustive(item: &Value) -> bool {
    !item["attrs"].to_string().contains("non_exhaustive")
}

enum Export<'a> {
    Own(&'a Value),
    /// An item of another crate, such as a derive.
    Foreign,
}

#[derive(Clone, Copy)]
struct Crate<'a>(&'a Value);

impl<'a> Crate<'a> {
    fn get(self, id: &Value) -> Option<&'a Value> {
        self.0["index"].get(id.to_string())
    }

    fn all(self, ids: &'a Value) -> impl Iterator<Item = &'a Value> {
        elements(ids).filter_map(move |id| self.get(id))
    }

    fn root(self) -> &'a Value {
        self.get(&self.0["root"]).unwrap_or(&Value::Null)
    }

    fn name(self) -> &'a str {
        name_of(self.root())
    }

    /// Collects every public path below a module, or below an enum whose variants a glob passes on.
    fn exports(
        self,
        parent: &'a Value,
        path: &str,
        others: &[&Value],
        found: &mut Vec<(String, Export<'a>)>,
    ) {
        let (_, inner) = kind_of(parent);
        for item in self
            .all(&inner["items"])
            .chain(self.all(&inner["variants"]))
        {
            let (name, item) = match kind_of(item) {
                ("use", import) => match self.get(&import["id"]) {
                    Some(source) if import["is_glob"] == true => {
                        self.exports(source, path, others, found);
                        continue;
                    }
                    Some(source) => (name_of(import), source),
                    None => {
                        found.extend(foreign_exports(import, path, others));
                        continue;
                    }
                },
                _ => (name_of(item), item),
            };
            let path = format!("{path}::{name}");
            if kind_of(item).0 == "module" {
                self.exports(item, &path, others, found);
            }
            found.push((path, Export::Own(item)));
        }
    }
}

fn foreign_exports<'a>(import: &Value, path: &str, others: &[&Value]) -> Vec<(String, Export<'a>)> {
    let source = import["source"].as_str().unwrap_or_default();
    let export = |item| (format!("{path}::{}", name_of(item)), Export::Foreign);
    let mut others = others.iter().map(|json| Crate(json));
    match others.find(|other| import["is_glob"] == true && other.name() == source) {
        Some(other) => other
            .all(&kind_of(other.root()).1["items"])
            .map(export)
            .collect(),
        None => vec![export(import)],
    }
}

struct Reader<'a> {
    krate: Crate<'a>,
    signatures: Signatures<'a>,
    api: Api,
}

impl<'a> Reader<'a> {
    fn add(&mut self, part: String, signature: String) {
        if !part.contains(HIDDEN) {
            self.api.insert(part, signature);
        }
    }

    fn item(&mut self, path: &str, item: &'a Value) {
        let (kind, inner) = kind_of(item);
        self.add(
            format!("{kind} {path}"),
            self.signatures.of_item(kind, inner),
        );
        match kind {
            "struct" | "variant" => self.fields(path, item),
            "enum" => self.variants(path, item),
            "trait" => self.trait_items(path, inner),
            _ => {}
        }
    }

    fn fields(&mut self, path: &str, owner: &'a Value) {
        let form = &kind_of(owner).1["kind"];
        let named = form.get("plain").unwrap_or(&form["struct"]);
        let ids = form.get("tuple").unwrap_or(&named["fields"]);
        for field in self.krate.all(ids) {
            self.item(&format!("{path}.{}", name_of(field)), field);
        }
        let hides_a_field =
            named["has_stripped_fields"] == true || elements(ids).any(Value::is_null);
        if is_exhaustive(owner) && !hides_a_field {
            // A literal can end in `..Default::default()` only if the type is a struct.
            let count = (kind_of(owner).0 == "variant" || named.is_null())
                .then(|| format!("{} fields", elements(ids).count()));
            self.add(format!("a literal of {path}"), count.unwrap_or_default());
        }
    }

    fn variants(&mut self, path: &str, owner: &'a Value) {
        let variants: Vec<_> = self.krate.all(&kind_of(owner).1["variants"]).collect();
        for variant in &variants {
            self.item(&format!("{path}::{}", name_of(variant)), variant);
        }
        if is_exhaustive(owner) {
            self.add(format!("a full match on {path}"), sorted_names(variants));
        }
    }

    fn trait_items(&mut self, path: &str, inner: &'a Value) {
        let mut items: Vec<_> = self.krate.all(&inner["items"]).collect();
        for item in &items {
            self.item(&format!("{path}::{}", name_of(item)), item);
        }
        items.retain(|item| match kind_of(item) {
            ("function", function) => function["has_body"] == false,
            ("assoc_const", constant) => constant["value"].is_null(),
            (_, ty) => ty["type"].is_null(),
        });
        self.add(
            format!("what an impl of {path} must have"),
            sorted_names(items),
        );
        if inner["is_dyn_compatible"] == true {
            self.add(format!("dyn {path}"), String::new());
        }
    }

    fn impl_block(&mut self, block: &'a Value) {
        // rustdoc repeats each blanket impl for every type that it covers.
        if !block["blanket_impl"].is_null() || block["is_negative"] == true {
            return;
        }
        let header = self.signatures.without_lifetimes();
        let ty = header.text(&block["for"]);
        let generics = header.demands(&block["generics"]);
        let items = self.krate.all(&block["items"]);
        if block["trait"].is_null() {
            for item in items {
                let (kind, inner) = kind_of(item);
                let signature = self.signatures.of_item(kind, inner);
                self.add(
                    format!("{kind} {ty}::{}", name_of(item)),
                    format!("{generics} {signature}"),
                );
            }
            return;
        }
        let part = format!("impl {} for {ty}", header.text(&block["trait"]));
        if block["is_synthetic"] == true {
            // Its bounds spell out private fields.
            if AUTO_TRAITS
                .iter()
                .any(|name| block["trait"]["path"] == *name)
            {
                self.add(part, String::new());
            }
            return;
        }
        for item in items.filter(|item| kind_of(item).0 == "assoc_type") {
            self.item(&format!("{} in {part}", name_of(item)), item);
        }
        self.add(part, generics);
    }
}

fn sorted_names(items: Vec<&Value>) -> String {
    let mut names: Vec<_> = items.into_iter().map(name_of).collect();
    names.sort_unstable();
    names.join(", ")
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;
    use crate::shell::{self, CommandExt};

    const RELEASED: &str = "
        mod inner {
            #[derive(Clone)]
            pub struct Call { pub size: u8, pub gone: bool }
            impl Call { pub fn send(&self, times: u8) -> Option<Call> { None } pub fn stop() {} }
        }
        pub use inner::*;
        pub enum Closed { A(u8) }
        #[non_exhaustive] pub enum Open { A, B }
        pub trait Named { fn name(&self); }
        impl Named for u8 { fn name(&self) {} }
        pub struct Handle(u8);
        impl<'a, T: Copy + Send> Named for &'a [T] { fn name(&self) {} }
        pub fn free() {}";

    fn api(code: &str) -> Api {
        let folder = tempfile::tempdir().unwrap();
        shell::write(&folder.path().join("lib.rs"), code).unwrap();
        Command::new("rustdoc")
            .args("lib.rs --edition=2024 -Zunstable-options --output-format=json".split(' '))
            .current_dir(&folder)
            .env("RUSTC_BOOTSTRAP", "1")
            .read()
            .unwrap();
        read(
            &shell::read_json(&folder.path().join("doc/lib.json")).unwrap(),
            &[],
        )
    }

    fn breaks_after(edits: &[(&str, &str)]) -> Vec<String> {
        let edit = |code: String, (from, to): &(&str, &str)| code.replace(from, to);
        let edited = edits.iter().fold(RELEASED.to_owned(), edit);
        let breaks = breaks(&api(RELEASED), &api(&edited));
        let headline = |text: &String| text.lines().next().unwrap().to_owned();
        breaks.iter().map(headline).collect()
    }

    #[test]
    fn additions_and_private_changes_pass() {
        let breaks = breaks_after(&[
            ("inner::*", "inner::Call"),
            ("inner", "moved"),
            ("times", "count"),
            (
                "<'a, T: Copy + Send> Named for &'a [T]",
                "<T> Named for &[T] where T: Copy",
            ),
            ("{ A, B }", "{ A, B, C }"),
            ("fn name(&self); ", "fn name(&self); fn more(&self) {} "),
            ("Handle(u8)", "Handle(String)"),
            ("pub fn free", "pub fn new() {} pub fn free"),
        ]);
        assert_eq!(breaks, [""; 0]);
    }

    #[test]
    fn whatever_is_gone_or_changed_fails() {
        let breaks = breaks_after(&[
            ("#[derive(Clone)]", ""),
            ("pub size: u8, pub gone", "pub size: u16, gone"),
            ("Option<Call>", "Option<u8>"),
            ("pub fn stop", "fn stop"),
            ("{ A(u8) }", "{ A(i8), B }"),
            ("{ A, B }", "{ A }"),
            ("fn name(&self); ", "fn name(&self); fn more(&self); "),
            (
                "for &'a [T] {",
                "for &'a [T] where T: Sync { fn more(&self) {}",
            ),
            ("for u8 {", "for u16 { fn more(&self) {}"),
            ("Handle(u8)", "Handle(std::cell::Cell<u8>)"),
            ("pub fn free", "#[doc(hidden)] pub fn free"),
        ]);
        assert_eq!(
            breaks,
            [
                "changed: a full match on lib::Closed",
                "gone: a literal of lib::Call",
                "gone: a literal of lib::Open::B",
                "changed: function lib::Call::send",
                "gone: function lib::Call::stop",
                "gone: function lib::free",
                "gone: impl core::Clone for lib::Call",
                "gone: impl core::RefUnwindSafe for lib::Handle",
                "gone: impl core::Sync for lib::Handle",
                "changed: impl lib::Named for borrowed_ref(slice(T))",
                "gone: impl lib::Named for u8",
                "gone: struct_field lib::Call.gone",
                "changed: struct_field lib::Call.size",
                "changed: struct_field lib::Closed::A.0",
                "gone: variant lib::Open::B",
                "changed: what an impl of lib::Named must have",
            ]
        );
    }
}
