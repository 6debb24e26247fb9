//! `testing::Simulation` on controllers with planted faults, and the simulation of the library itself.

mod library;
mod planted;
mod setup;
