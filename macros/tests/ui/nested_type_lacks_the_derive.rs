use kube_apply::ApplyConfiguration;

struct Storage;

#[derive(ApplyConfiguration)]
struct Spec {
    storage: Storage,
    size: u8,
}

fn main() {}
