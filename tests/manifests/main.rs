//! Tests of the YAML reader.

mod errors;
mod kubectl;
mod reading;
