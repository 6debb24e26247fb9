//! Which kinds the generator marks as showing their readiness in a printer column.

use kube_apply_codegen::Generator;

const PHASE: &str =
    "[{name: Age, jsonPath: .metadata.creationTimestamp}, {name: Phase, jsonPath: .status.phase}]";
const HOST: &str = "[{name: Host, jsonPath: .status.host}, {name: State, jsonPath: .spec.state}]";

/// A CRD with a version for each list of columns.
fn crd(versions: &[&str]) -> String {
    let mut crd = "---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  group: example.com
  scope: Cluster
  names: {kind: Widget, plural: widgets}
  versions:
"
    .to_owned();
    for (columns, number) in versions.iter().zip(1..) {
        crd += &format!(
            "  - name: v{number}
    served: true
    additionalPrinterColumns: {columns}
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
"
        );
    }
    crd
}

/// Whether each generated kind is marked.
fn marks(input: &str) -> Vec<bool> {
    let generator = Generator::new().input_from("input", input.as_bytes());
    let generated = generator.generate().unwrap();
    let calls = generated.code().split("apply_kind!(").skip(1);
    calls
        .map(|rest| {
            rest.split_once(')')
                .unwrap()
                .0
                .contains("with_readiness_column")
        })
        .collect()
}

#[test]
fn each_version_goes_by_its_own_columns() {
    assert_eq!(marks(&crd(&[HOST, PHASE, "[]"])), [false, true, false]);
}

#[test]
fn columns_of_an_odd_shape_mark_nothing() {
    assert_eq!(
        marks(&crd(&["null", "Ready", "[1, {name: Ready}]"])),
        [false; 3]
    );
}

#[test]
fn definitions_that_differ_only_in_columns_are_one_kind_in_either_order() {
    assert_eq!(marks(&(crd(&[HOST]) + &crd(&[PHASE]))), [true]);
    assert_eq!(marks(&(crd(&[PHASE]) + &crd(&[HOST]))), [true]);
}
