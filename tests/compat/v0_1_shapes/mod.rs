//! A second file that 0.1 generated, with the shapes that the first one lacks.

mod generated;
pub mod program;
