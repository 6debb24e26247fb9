//! All that 0.2 adds.

mod children;
mod client;
mod generated;
mod generator;
mod values;
