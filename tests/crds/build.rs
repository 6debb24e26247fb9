//! Generates a module for each shape and each recorded custom resource, and a list of them all.
//! Each is generated with `share` too.

use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs};

use kube_apply_codegen::Generator;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use serde_json::Value;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    println!("cargo::rerun-if-changed=own-object.yaml");
    println!("cargo::rerun-if-changed=twins.yaml");
    Generator::new()
        .input("own-object.yaml")
        .object("Sample", "crate::Sample")
        .generate()?
        .write_to(out("own_object.rs")?)?;
    let twins = module("twins", Generator::new().input("twins.yaml"))?;
    let shared_twins = module(
        "shared_twins",
        Generator::new().input("twins.yaml").share(true),
    )?;
    let all = TokenStream::from_iter([shapes()?, cases()?, twins, shared_twins]);
    Ok(fs::write(out("all.rs")?, all.to_string())?)
}

/// With `share`, all shapes are one output, so that each meets the structs of the others.
fn shapes() -> Result<TokenStream> {
    let mut modules = Vec::new();
    let mut visits = Vec::new();
    let mut shared_visits = Vec::new();
    let mut together = Generator::new().share(true);
    for (name, path) in files("../data/shapes", ".instance.json")? {
        let crd = path.with_file_name(format!("{name}.yaml"));
        let instance = read(&path)?;
        modules.push(module(&name, Generator::new().input(&crd))?);
        together = together.input(&crd);
        visits.push(visit(&name, &name, &instance)?);
        shared_visits.push(visit(&name, "shared_shapes", &instance)?);
    }
    modules.push(module("shared_shapes", together)?);
    Ok(quote! {
        #(#modules)*
        /// Visits the kind of each shape's instance.
        pub fn for_each_shape(visitor: &mut impl Visitor) { #(#visits)* }
        /// The same, generated with `share`.
        pub fn for_each_shared_shape(visitor: &mut impl Visitor) { #(#shared_visits)* }
    })
}

/// Most cases have the same CRD, whose modules are named after the first of them.
fn cases() -> Result<TokenStream> {
    let mut modules = Vec::new();
    let mut visits = Vec::new();
    let mut first_with_crd = HashMap::new();
    for (name, path) in files("../data/extraction", ".json")? {
        let case = read(&path)?;
        let Some(crd) = case.get("crd").map(Value::to_string) else {
            continue;
        };
        let first = first_with_crd.entry(crd.clone()).or_insert(name.clone());
        for (module_name, share) in [(first.clone(), false), (format!("shared_{first}"), true)] {
            if *first == name {
                let generator = Generator::new().input_from(&name, crd.as_bytes());
                modules.push(module(&module_name, generator.share(share))?);
            }
            visits.push(visit(&name, &module_name, &case["object"])?);
        }
    }
    Ok(quote! {
        #(#modules)*
        /// Visits the kind of each recorded custom resource, generated with and without `share`.
        pub fn for_each_case(visitor: &mut impl Visitor) { #(#visits)* }
    })
}

fn module(name: &str, generator: Generator) -> Result<TokenStream> {
    // Names collide in the shapes on purpose, so the notes are no warnings.
    generator
        .generate()?
        .write_to(out(&format!("{name}.rs"))?)?;
    let module = module_ident(name);
    let file = format!("/{name}.rs");
    Ok(quote!(#[doc = #name] pub mod #module { include!(concat!(env!("OUT_DIR"), #file)); }))
}

/// Visits the type of `object` in a module.
fn visit(name: &str, module: &str, object: &Value) -> Result<TokenStream> {
    let api_version = object["apiVersion"].as_str().ok_or("no apiVersion")?;
    let (_, version) = api_version.split_once('/').ok_or("no group")?;
    let module = module_ident(module);
    let version = format_ident!("{version}");
    let kind = format_ident!("{}Apply", object["kind"].as_str().ok_or("no kind")?);
    Ok(quote!(visitor.visit::<#module::example_com::#version::#kind>(#name);))
}

fn module_ident(name: &str) -> Ident {
    format_ident!("{}", name.replace('-', "_"))
}

fn out(file: &str) -> Result<PathBuf> {
    Ok(Path::new(&env::var("OUT_DIR")?).join(file))
}

fn read(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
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
