//! The hash of a whole value.

use std::hash::{DefaultHasher, Hasher};

const BUFFER: usize = 512;

/// Gathers bytes before it hashes them, since the keyed hash is slow on many short pieces.
pub(crate) struct Fingerprint {
    hasher: DefaultHasher,
    buffer: [u8; BUFFER],
    filled: usize,
}

impl Fingerprint {
    pub(super) fn new(hasher: DefaultHasher) -> Self {
        Self {
            hasher,
            buffer: [0; BUFFER],
            filled: 0,
        }
    }

    #[cold]
    fn flush_with(&mut self, bytes: &[u8]) {
        self.hasher.write(&self.buffer[..self.filled]);
        self.hasher.write(bytes);
        self.filled = 0;
    }
}

impl Hasher for Fingerprint {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        let end = self.filled + bytes.len();
        match self.buffer.get_mut(self.filled..end) {
            Some(free) => {
                free.copy_from_slice(bytes);
                self.filled = end;
            }
            None => self.flush_with(bytes),
        }
    }

    fn finish(&self) -> u64 {
        let mut hasher = self.hasher.clone();
        hasher.write(&self.buffer[..self.filled]);
        hasher.finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_byte_is_hashed_once_however_the_pieces_fall() {
        let bytes = Vec::from_iter((0..3 * BUFFER).map(|index| (index % 251) as u8));
        let mut whole = DefaultHasher::new();
        whole.write(&bytes);
        for size in [1, 7, BUFFER - 1, BUFFER, BUFFER + 1, bytes.len()] {
            let mut pieces = Fingerprint::new(DefaultHasher::new());
            bytes.chunks(size).for_each(|piece| pieces.write(piece));
            assert_eq!(pieces.finish(), whole.finish(), "pieces of {size}");
        }
    }
}
