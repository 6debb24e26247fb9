//! The benchmarks that need a real server.

mod fake;
mod operator;
mod skipping;
#[allow(dead_code, reason = "only the example has a monitor")]
#[path = "../../../../examples/operator/website.rs"]
mod website;

fn main() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _context = runtime.enter();
    // First, since it times the server's start.
    fake::run(&runtime);
    skipping::run(&runtime);
    operator::run(&runtime);
}
