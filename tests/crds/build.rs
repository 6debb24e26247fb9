//! Generates a module for each shape and each recorded custom resource, and a list of them all.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use kube_apply_codegen::Generator;
use quote::{format_ident, quote};
use serde_json::Value;

fn main() -> Result<(), Box<dyn Error>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    Generator::new()
        .input("own-object.yaml")
        .object("Sample", "crate::Sample")
        .write_to(out_dir.join("own_object.rs"))?;
    for (release, kind, object) in [
        ("v0_1", "Zone", "crate::v0_1::Zone"),
        (
            "v0_1_shapes",
            "v1/Depot",
            "crate::v0_1_shapes::program::Depot",
        ),
    ] {
        Generator::new()
            .input(format!("../compat/{release}/crds.yaml"))
            .object(kind, object)
            .write_to(out_dir.join(format!("compat_{release}.rs")))?;
    }

    let (mut modules, mut shapes, mut cases) = (Vec::new(), Vec::new(), Vec::new());
    for (name, path) in files("../data/shapes", ".instance.json")?
        .into_iter()
        .chain(files("../data/extraction", ".json")?)
    {
        let json: Value = serde_json::from_slice(&fs::read(&path)?)?;
        let (generator, object, list) = match json.get("crd") {
            Some(crd) => (
                Generator::new().input_from(&name, crd.to_string().as_bytes()),
                &json["object"],
                &mut cases,
            ),
            None if json.get("about").is_some() => continue,
            None => (
                Generator::new().input(path.with_file_name(format!("{name}.yaml"))),
                &json,
                &mut shapes,
            ),
        };
        let file = format!("/{name}.rs");
        generator.write_to(out_dir.join(&file[1..]))?;

        let module = format_ident!("{}", name.replace('-', "_"));
        let (_, version) = object["apiVersion"]
            .as_str()
            .and_then(|text| text.split_once('/'))
            .ok_or("no apiVersion")?;
        let (version, kind) = (
            format_ident!("{version}"),
            format_ident!("{}Apply", object["kind"].as_str().ok_or("no kind")?),
        );
        modules.push(
            quote!(#[doc = #name] pub mod #module { include!(concat!(env!("OUT_DIR"), #file)); }),
        );
        list.push(quote!(visitor.visit::<#module::example_com::#version::#kind>(#name);));
    }
    let all = quote! {
        #(#modules)*
        /// Visits the kind of each shape's instance.
        pub fn for_each_shape(visitor: &mut impl Visitor) { #(#shapes)* }
        /// Visits the kind of each recorded custom resource.
        pub fn for_each_case(visitor: &mut impl Visitor) { #(#cases)* }
    };
    Ok(fs::write(out_dir.join("all.rs"), all.to_string())?)
}

/// The files with this suffix, each with its name before that.
fn files(folder: &str, suffix: &str) -> std::io::Result<Vec<(String, PathBuf)>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        files.extend(
            name.strip_suffix(suffix)
                .map(|stem| (stem.to_owned(), Path::new(folder).join(&name))),
        );
    }
    files.sort();
    Ok(files)
}
