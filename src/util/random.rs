//! Words that nobody can guess.

/// Random hexadecimal digits, two for each byte.
pub fn random_hex<const BYTES: usize>() -> String {
    hex::encode(random_bytes::<BYTES>())
}

pub fn random_bytes<const BYTES: usize>() -> [u8; BYTES] {
    let mut bytes = [0; BYTES];
    openssl::rand::rand_bytes(&mut bytes).expect("the system has a source of randomness");
    bytes
}
