//! The API for build scripts, which the command uses too.

use std::io::{ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::crd::{self, Definition, Definitions, Input};
use crate::error::{Error, Result};

/// Generates apply configurations for every served version of every CRD in its inputs.
#[derive(Debug, Default)]
#[must_use]
pub struct Generator {
    paths: Vec<PathBuf>,
    streams: Vec<Result<Input>>,
    objects: Vec<(String, String)>,
}

/// The generated file, not yet written.
#[derive(Clone, Debug)]
pub struct Generated {
    code: String,
    notes: Vec<String>,
}

impl Generator {
    /// A generator with no inputs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a YAML or JSON file, or every such file below a folder.
    ///
    /// It can hold CRDs, lists of them, or a cluster's OpenAPI v3 document. Other kinds are passed over.
    pub fn input(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(path.as_ref().to_owned());
        self
    }

    /// Adds what `reader` holds, which errors will call `name`.
    pub fn input_from(mut self, name: &str, reader: impl Read) -> Self {
        self.streams.push(Input::read(name, reader));
        self
    }

    /// Makes the Rust type at `path` the `Object` of a kind, in place of `DynamicObject`.
    ///
    /// `kind` is `Kind` for all its versions, or `version/Kind`, or `group/version/Kind`. `path`
    /// starts with `crate` or the name of a crate.
    pub fn object(mut self, kind: impl Into<String>, path: impl Into<String>) -> Self {
        self.objects.push((kind.into(), path.into()));
        self
    }

    /// Generates the code.
    ///
    /// # Errors
    ///
    /// If an input cannot be read or is not valid, or if no input holds a CRD.
    pub fn generate(&self) -> Result<Generated> {
        let mut definitions = self.read_inputs()?;
        let mut objects: Vec<_> = self.objects.iter().collect();
        // The most specific choice is made last, and so wins.
        objects.sort_by_key(|(kind, _)| (kind.matches('/').count(), kind));
        for (kind, path) in &objects {
            choose_object(&mut definitions, kind, path)
                .map_err(|error| Error::at(format_args!("--object {kind}={path}"), error))?;
        }
        let mut notes = Vec::new();
        let code = header(&definitions, &objects) + &crd::generate(definitions, &mut notes)?;
        Ok(Generated { code, notes })
    }

    /// Generates the code and writes it. In a build script, tells cargo to run it again when an input changes.
    ///
    /// # Errors
    ///
    /// As for [`generate`](Self::generate), or if the file cannot be written. It is then left as it was.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let in_build_script = ["OUT_DIR", "NUM_JOBS"]
            .iter()
            .all(|name| env::var_os(name).is_some());
        if in_build_script {
            self.paths
                .iter()
                .for_each(|input| println!("cargo::rerun-if-changed={}", input.display()));
        }
        let generated = self.generate()?;
        if in_build_script {
            // Shown by `cargo build -vv`. As warnings they would repeat on every build, with no remedy.
            generated
                .notes
                .iter()
                .for_each(|note| eprintln!("note: {note}"));
        }
        generated.write_to(path)
    }

    fn read_inputs(&self) -> Result<Vec<Definition>> {
        let mut definitions = Definitions::default();
        let mut names: Vec<_> = self
            .paths
            .iter()
            .map(|path| path.display().to_string())
            .collect();
        for path in &self.paths {
            crd::files_in(path)?
                .iter()
                .try_for_each(|file| definitions.add(&Input::open(file)?))?;
        }
        for stream in &self.streams {
            let stream = stream.as_ref().map_err(Error::new)?;
            definitions.add(stream)?;
            names.push(stream.name.clone());
        }
        match definitions.into_vec() {
            _ if names.is_empty() => Err(Error::new("no input was given")),
            none if none.is_empty() => Err(Error::at(
                names.join(", "),
                "no CustomResourceDefinition (CRD) with a served version was found",
            )),
            definitions => Ok(definitions),
        }
    }
}

fn choose_object(definitions: &mut [Definition], kind: &str, path: &str) -> Result<()> {
    let parsed: syn::Path = syn::parse_str(path)
        .map_err(|_| Error::new("expected the path of a Rust type after `=`"))?;
    if parsed.segments.len() < 2
        || ["self", "super"]
            .iter()
            .any(|relative| parsed.segments[0].ident == relative)
    {
        return Err(Error::new(
            "the path must start with `crate::` or the name of a crate, since the output has modules of its own",
        ));
    }
    let full_name = |definition: &Definition| {
        format!("/{}/{}", definition.gvk.api_version(), definition.gvk.kind)
    };
    let known: Vec<_> = definitions
        .iter()
        .map(|definition| full_name(definition)[1..].to_owned())
        .collect();
    let mut chosen: Vec<_> = definitions
        .iter_mut()
        .filter(|definition| full_name(definition).ends_with(&format!("/{kind}")))
        .collect();
    if chosen.is_empty() {
        return Err(Error::new(format_args!(
            "there is no such kind; the inputs define {}",
            known.join(", ")
        )));
    }
    if chosen
        .iter()
        .any(|definition| definition.gvk.group != chosen[0].gvk.group)
    {
        return Err(Error::new(
            "several groups have this kind; name it as group/version/Kind",
        ));
    }
    chosen
        .iter_mut()
        .filter_map(|definition| definition.resource_mut())
        .for_each(|resource| resource.object = Some(path.to_owned()));
    Ok(())
}

/// Names no file, so that the same CRDs give the same bytes from any folder or stream.
fn header(definitions: &[Definition], objects: &[&(String, String)]) -> String {
    let mut lines = vec![
        "Generated by kube-apply-codegen. Do not edit. To regenerate, pass it the CRDs of"
            .to_owned(),
        String::new(),
    ];
    lines.extend(
        definitions
            .iter()
            .map(|Definition { gvk, .. }| format!("    {} {}", gvk.api_version(), gvk.kind)),
    );
    let flags = objects.iter().map(|(kind, path)| {
        format!(
            " --object {kind}={}",
            path.split_whitespace().collect::<String>()
        )
    });
    lines.extend([
        String::new(),
        format!(
            "as in: kube-apply-codegen <CRD files or folder> -o <this file>{}",
            flags.collect::<String>()
        ),
    ]);
    lines
        .iter()
        .map(|line| format!("// {line}").trim_end().to_owned() + "\n")
        .chain(["\n".to_owned()])
        .collect()
}

impl Generated {
    /// The Rust source.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// A line for each name that collided with another, and so got a suffix.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// Whether the file holds this code, line endings aside. A missing file does not.
    ///
    /// # Errors
    ///
    /// If the file is there and cannot be read.
    pub fn is_written_to(&self, path: impl AsRef<Path>) -> Result<bool> {
        match fs::read(&path) {
            Ok(existing) => Ok(String::from_utf8_lossy(&existing)
                .lines()
                .eq(self.code.lines())),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(Error::at(path.as_ref().display(), error)),
        }
    }

    /// Replaces the file in one step, unless it is up to date: touching it would cause a rebuild.
    ///
    /// # Errors
    ///
    /// If the file cannot be written. It is then left as it was.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let written = match fs::metadata(path) {
            // A device or a pipe cannot be replaced.
            Ok(existing) if !existing.is_file() => fs::write(path, &self.code),
            _ if self.is_written_to(path)? => Ok(()),
            _ => replace_file(
                &path.canonicalize().unwrap_or_else(|_| path.to_owned()),
                &self.code,
            ),
        };
        written.map_err(|error| Error::at(format_args!("cannot write {}", path.display()), error))
    }
}

fn replace_file(path: &Path, contents: &str) -> std::io::Result<()> {
    let folder = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    // Created like any other file, and so with the usual permissions.
    let mut staged =
        tempfile::Builder::new().make_in(folder, |staged| fs::File::create_new(staged))?;
    staged.write_all(contents.as_bytes())?;
    staged.persist(path)?;
    Ok(())
}
