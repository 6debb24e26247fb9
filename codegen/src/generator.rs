//! The API for build scripts, which the command uses too.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::crd::{self, Definition, Definitions, Input, kind_name};
use crate::error::{Error, Result};
use crate::{emit, output};

/// Generates apply configurations for every served version of every CRD in its inputs.
#[derive(Debug, Default)]
#[must_use]
pub struct Generator {
    paths: Vec<PathBuf>,
    streams: Vec<Result<Input>>,
    objects: Vec<(String, String)>,
    only: BTreeSet<String>,
    shares: bool,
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
    /// It can hold CRDs, lists of them, or a cluster's OpenAPI v3 document. Other kinds and
    /// kustomize patches are passed over.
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

    /// Generates this kind, named as for [`object`](Self::object), and no kind that is not named.
    ///
    /// Call it once for each kind that you want.
    pub fn only(mut self, kind: impl Into<String>) -> Self {
        self.only.insert(kind.into());
        self
    }

    /// Makes one struct of all those that have the same fields, types and merge markers.
    ///
    /// Every other name stays, as a `pub type`. The code builds faster, and one value fits each field
    /// of its shape. In return, a trait cannot be implemented for two names of one struct.
    pub fn share(mut self, share: bool) -> Self {
        self.shares = share;
        self
    }

    /// Generates the code.
    ///
    /// # Errors
    ///
    /// If an input cannot be read or is not valid, if no input holds a CRD, or if none has a kind
    /// that was named.
    pub fn generate(&self) -> Result<Generated> {
        let mut definitions = self.read_inputs()?;
        let mut notes = std::mem::take(&mut definitions.notes);
        for kind in &self.only {
            kind_name::check(kind, &definitions.found)
                .map_err(|error| Error::at(format_args!("--only {kind}"), error))?;
        }
        let objects = self.objects_by_precedence();
        for (kind, path) in &objects {
            check_object_path(path)
                .and_then(|()| kind_name::check(kind, &definitions.found))
                .map_err(|error| Error::at(format_args!("--object {kind}={path}"), error))?;
        }

        let mut definitions = definitions.into_vec();
        for (kind, path) in objects {
            choose_object(&mut definitions, kind, path);
        }
        let header = self.header(&definitions);
        let code = header + &crd::generate(definitions, self.shares, &mut notes)?;
        // Notes quote the input, and cargo would take a second line of one for an instruction.
        let notes = notes.iter().map(|note| emit::printable(note)).collect();
        Ok(Generated { code, notes })
    }

    /// Generates the code and writes it as [`Generated::write_to`] does.
    ///
    /// In a build script, tells cargo to run it again when an input changes, and to show each of the
    /// [notes](Generated::notes) as a warning.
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
            generated
                .notes
                .iter()
                .for_each(|note| println!("cargo::warning={note}"));
        }
        generated.write_to(path)
    }

    fn read_inputs(&self) -> Result<Definitions<'_>> {
        let mut definitions = Definitions::new(&self.only);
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
        if names.is_empty() {
            return Err(Error::new("no input was given"));
        }
        if definitions.found.is_empty() {
            let mut cause =
                "no CustomResourceDefinition (CRD) with a served version was found".to_owned();
            cause.extend(
                definitions
                    .notes
                    .iter()
                    .map(|note| format!("\nnote: {note}")),
            );
            return Err(Error::at(names.join(", "), cause));
        }
        Ok(definitions)
    }

    /// The most specific choice comes last, and so wins.
    fn objects_by_precedence(&self) -> Vec<&(String, String)> {
        let mut objects: Vec<_> = self.objects.iter().collect();
        objects.sort_by_key(|(kind, _)| (kind.matches('/').count(), kind));
        objects
    }

    /// Names no file, so that the same CRDs give the same bytes from any folder or stream.
    fn header(&self, definitions: &[Definition]) -> String {
        let kinds: String = definitions
            .iter()
            .map(|Definition { gvk, .. }| format!("//     {} {}\n", gvk.api_version(), gvk.kind))
            .collect();
        let mut flags = String::from(if self.shares { " --share" } else { "" });
        for kind in &self.only {
            flags += &format!(" --only {kind}");
        }
        for (kind, path) in self.objects_by_precedence() {
            let path: String = path.split_whitespace().collect();
            flags += &format!(" --object {kind}={path}");
        }
        format!(
            "{} Do not edit. To regenerate, pass it the CRDs of\n\
             //\n\
             {kinds}\
             //\n\
             // as in: kube-apply-codegen <CRD files or folder> -o <this file>{flags}\n\n",
            output::SIGNATURE
        )
    }
}

fn check_object_path(path: &str) -> Result<()> {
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
    Ok(())
}

fn choose_object(definitions: &mut [Definition], kind: &str, path: &str) {
    definitions
        .iter_mut()
        .filter(|definition| kind_name::matches(kind, &definition.gvk))
        .filter_map(Definition::resource_mut)
        .for_each(|resource| resource.object = Some(path.to_owned()));
}

impl Generated {
    /// The Rust source.
    pub fn code(&self) -> &str {
        &self.code
    }

    /// A line for each name that collided with another, and for each patch that was passed over.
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
            Ok(existing) => Ok(output::is_same(&existing, &self.code)),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            Err(error) => Err(Error::at(path.as_ref().display(), error)),
        }
    }

    /// Replaces the file in one step, unless it is up to date: touching it would cause a rebuild.
    ///
    /// The file keeps its permissions, and a symbolic link is followed.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, or holds anything that the generator did not write. It is then
    /// left as it was.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        output::write(path, &self.code)
            .map_err(|error| Error::at(format_args!("cannot write {}", path.display()), error))
    }
}
