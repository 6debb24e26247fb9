use kube_apply::ApplyConfiguration;

#[derive(ApplyConfiguration, serde::Serialize)]
struct Methods {
    r#type: u8,
    type_: u8,
}

#[derive(ApplyConfiguration, serde::Serialize)]
struct Wire {
    size: u8,
    #[serde(rename = "size")]
    count: u8,
}

#[derive(ApplyConfiguration, kube::CustomResource)]
#[kube(group = "example.com", version = "v1", kind = "Widget")]
struct Widget {}

fn main() {}
