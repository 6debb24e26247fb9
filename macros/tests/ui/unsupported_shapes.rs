use kube_apply::ApplyConfiguration;

#[derive(ApplyConfiguration)]
struct Borrowing<'a> {
    name: &'a str,
}

#[derive(ApplyConfiguration)]
union Overlapping {
    byte: u8,
}

#[derive(ApplyConfiguration, serde::Serialize)]
#[serde(remote = "std::ops::Range<u8>")]
struct Remote {
    start: u8,
    end: u8,
}

fn main() {}
