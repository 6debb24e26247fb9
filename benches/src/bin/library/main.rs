//! The benchmarks that need no server.

mod derived;
mod extraction;
mod long_lists;
mod rounds;
mod skipping;
mod writing;

fn main() {
    extraction::run();
    derived::run();
    skipping::run();
    rounds::run();
    writing::run();
    long_lists::run();
}
