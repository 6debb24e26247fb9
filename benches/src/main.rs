//! The benchmarks that run code. Those that build it are in the xtask.

mod derived;
mod extraction;
mod server;
mod timing;

fn main() -> Result<(), &'static str> {
    match std::env::args().nth(1).as_deref() {
        Some("library") => {
            extraction::run();
            derived::run();
        }
        Some("server") => server::run(),
        _ => return Err("expected the argument `library` or `server`"),
    }
    Ok(())
}
