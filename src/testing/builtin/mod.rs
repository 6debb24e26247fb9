//! What the server does to built-in kinds alone, because it reads them into Go structs.

mod decode;
mod quantity;

pub(super) use self::decode::Decoded;
