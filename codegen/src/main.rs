//! The `kube-apply-codegen` command.

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use kube_apply_codegen::Generator;

const MORE_HELP: &str = "\
Examples:
  kube-apply-codegen crds/ -o src/apply.rs --share
  kube-apply-codegen crds/ -o src/apply.rs --share --check
  kube-apply-codegen bundle.yaml -o src/apply.rs --only Certificate --only v1/Issuer
  kube-apply-codegen crds/ -o src/apply.rs --object HTTPRoute=gateway_api::HTTPRoute
  kubectl get crd certificates.cert-manager.io -o yaml | kube-apply-codegen -
  kubectl get --raw /openapi/v3/apis/cert-manager.io/v1 | kube-apply-codegen -
  helm template ./chart --include-crds | kube-apply-codegen -

Output:
  One Rust file that needs only the kube-apply crate. Use it as a module or through include!.
  It has a module for each group and served version: cert_manager_io::v1::CertificateApply.
  A nested type is named by its path from the kind: CertificateSpecIssuerRefApply.
  Fields whose names collide all give up the plain name, and a note says what each is called.
  Each known value of a string is a constant: CertificateSpecApply::USAGES_SERVER_AUTH.
  An existing file is replaced only if it is empty or this command wrote it.

Limits:
  64 MiB and 1,000,000 nodes expanded from YAML aliases in one input; 128 levels of nesting.
  10,000 structs and 100,000 fields from one input, and one more of each for every 16 bytes of it.

Exit status:
  0 on success, 1 on bad input or a stale file under --check, 2 on bad usage.
  On failure an existing output file is left untouched.";

/// Generates kube-apply's apply configurations from CustomResourceDefinitions
#[derive(Parser)]
#[command(version, after_help = MORE_HELP)]
struct Arguments {
    /// YAML or JSON files, folders of them, or - for standard input. They can hold CRDs, lists of
    /// CRDs, or a cluster's OpenAPI v3 document; other kinds and kustomize patches are passed over
    #[arg(required = true)]
    inputs: Vec<PathBuf>,

    /// The file to write, in place of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Write nothing, and fail unless the output file is up to date
    #[arg(long, requires = "output")]
    check: bool,

    /// Make one struct of all that have the same shape, and keep the other names as aliases. The code
    /// builds much faster
    #[arg(long)]
    share: bool,

    /// Generate just this kind, named as for --object. Can be repeated
    #[arg(long, value_name = "KIND")]
    only: Vec<String>,

    /// Use your own Rust type as a kind's full object, in place of DynamicObject. KIND is Kind,
    /// version/Kind or group/version/Kind; PATH starts with crate:: or a crate's name. Can be repeated
    #[arg(long, value_name = "KIND=PATH", value_parser = kind_and_path)]
    object: Vec<(String, String)>,
}

fn kind_and_path(argument: &str) -> Result<(String, String), &'static str> {
    let (kind, path) = argument
        .split_once('=')
        .ok_or("expected KIND=PATH, such as HTTPRoute=gateway_api::HTTPRoute")?;
    Ok((kind.to_owned(), path.to_owned()))
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(arguments: Arguments) -> Result<(), Box<dyn Error>> {
    let mut generator = Generator::new().share(arguments.share);
    for input in &arguments.inputs {
        generator = match input.as_os_str() == "-" {
            true => generator.input_from("standard input", io::stdin().lock()),
            false => generator.input(input),
        };
    }
    for kind in arguments.only {
        generator = generator.only(kind);
    }
    for (kind, path) in arguments.object {
        generator = generator.object(kind, path);
    }
    let generated = generator.generate()?;
    generated
        .notes()
        .iter()
        .for_each(|note| eprintln!("note: {note}"));

    match arguments.output.filter(|output| output.as_os_str() != "-") {
        Some(output) if !arguments.check => Ok(generated.write_to(output)?),
        Some(output) if generated.is_written_to(&output)? => Ok(()),
        Some(output) => Err(format!(
            "{} is stale or missing; run the same command without --check",
            output.display()
        )
        .into()),
        None if arguments.check => Err("--check needs an output file".into()),
        None => match io::stdout().write_all(generated.code().as_bytes()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        },
    }
}
