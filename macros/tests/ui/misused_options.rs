use kube_apply::ApplyConfiguration;

#[derive(ApplyConfiguration)]
#[apply(list_keys("name"), crate)]
struct Spec {
    #[apply(atomic)]
    unknown: u8,
    #[apply(as_is = true)]
    with_a_value: u8,
    #[apply(list_keys())]
    no_keys: Vec<u8>,
    #[apply(list_keys(name))]
    unquoted_key: Vec<u8>,
    #[apply(list_keys("name"))]
    not_a_list: String,
    #[apply(crate = "kube_apply")]
    misplaced: u8,
    #[apply]
    bare: u8,
}

#[derive(ApplyConfiguration)]
enum Source {
    #[apply(as_is)]
    Url(String),
}

// The types are still there, so their uses add no errors.
fn main() {
    let _ = (SpecApply::default().with_unknown(1), SourceApply::Url(String::new()));
}
