//! The benchmarks that need a real server.

mod bundles;
mod fake;
mod operator;
mod skipping;

fn main() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let _context = runtime.enter();
    // First, since it times the server's start.
    fake::run(&runtime);
    skipping::run(&runtime);
    bundles::run(&runtime);
    operator::run(&runtime);
}
