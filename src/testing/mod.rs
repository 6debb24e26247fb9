//! A fake API server for tests.
