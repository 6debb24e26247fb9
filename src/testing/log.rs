//! The latest requests, within bounds, so that a long test does not fill the memory.

use std::collections::VecDeque;

use super::Request;

const MAX_REQUESTS: usize = 10_000;
const MAX_BODY_BYTES: usize = 32 << 20;

#[derive(Default)]
pub(super) struct Log {
    requests: VecDeque<Request>,
    body_bytes: usize,
    forgotten: u64,
}

impl Log {
    /// Adds a request, however large, and forgets the oldest ones to make room for it.
    pub fn push(&mut self, request: Request) {
        self.body_bytes += request.body().len();
        while (self.requests.len() >= MAX_REQUESTS || self.body_bytes > MAX_BODY_BYTES)
            && let Some(oldest) = self.requests.pop_front()
        {
            self.body_bytes -= oldest.body().len();
            self.forgotten += 1;
        }
        self.requests.push_back(request.after(self.forgotten));
    }

    pub fn to_vec(&self) -> Vec<Request> {
        self.requests.iter().cloned().collect()
    }
}
