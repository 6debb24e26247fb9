//! The benchmarks that need no server.

mod derived;
mod extraction;
mod long_lists;
mod skipping;
mod writing;

fn main() {
    extraction::run();
    derived::run();
    skipping::run();
    writing::run();
    long_lists::run();
}
