//! Tests of writing and combining configurations.
