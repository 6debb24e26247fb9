use std::collections::BTreeMap;
use std::ops::Range;

use kube_apply::ApplyConfiguration;
use serde::Serialize;

#[derive(Default, Serialize)]
struct Storage;

// Each field gets one error, and the types that hold these get none.
#[derive(ApplyConfiguration, Serialize)]
struct Spec {
    #[serde(default)]
    storage: Storage,
    spares: Vec<Storage>,
    ports: Option<BTreeMap<String, Range<u16>>>,
    #[serde(flatten)]
    inline: Storage,
    size: u8,
}

#[derive(ApplyConfiguration)]
struct Wrapper(Storage);

#[derive(ApplyConfiguration)]
enum Source {
    Disk(Storage),
    Mirror { storage: Storage },
}

#[derive(ApplyConfiguration)]
struct Parent {
    spec: Spec,
    wrapper: Wrapper,
    source: Source,
}

fn main() {}
