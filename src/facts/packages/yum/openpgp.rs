//! Key ids in ASCII-armoured OpenPGP keys and signatures (RFC 9580). No key is used to verify here.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use openssl::hash::{MessageDigest, hash};

const SIGNATURE: u8 = 2;
const PUBLIC_KEY: u8 = 6;
const PUBLIC_SUBKEY: u8 = 14;

/// The ids of the keys and subkeys, as 16 hexadecimal digits.
pub fn key_ids(armoured: &str) -> Vec<String> {
    blocks(armoured).iter().flat_map(|block| ids_in(block)).collect()
}

/// The same, of a key as rpm stores it.
pub fn key_ids_of_base64(text: &str) -> Vec<String> {
    ids_in(&STANDARD.decode(text).unwrap_or_default())
}

/// The id of the key that made a detached signature.
pub fn signer(armoured: &str) -> Option<String> {
    let block = blocks(armoured).into_iter().next()?;
    let (_, body) = packets(&block).into_iter().find(|(tag, _)| *tag == SIGNATURE)?;
    if body.first() == Some(&3) {
        return Some(hex::encode(body.get(7..15)?));
    }
    // A hashed and an unhashed area of subpackets follow four bytes of header.
    let mut rest = body.get(4..)?;
    for _ in 0..2 {
        let size = take_number(&mut rest, 2)?;
        let mut area = rest.split_off(..size)?;
        while let Some(subpacket) = take_length(&mut area).and_then(|size| area.split_off(..size)) {
            match subpacket {
                [16, id @ ..] => return Some(hex::encode(id)),
                [33, 4, fingerprint @ ..] => return Some(hex::encode(fingerprint.get(12..)?)),
                _ => {}
            }
        }
    }
    None
}

/// Whether a detached signature was made of this text, by the two bytes of the digest that it carries in the clear.
/// The text has come line by line, so each way to end a line is tried. `None` for a kind that is not known.
pub fn is_made_of(armoured: &str, text: &str) -> Option<bool> {
    let block = blocks(armoured).into_iter().next()?;
    let (_, body) = packets(&block).into_iter().find(|(tag, body)| *tag == SIGNATURE && body.first() == Some(&4))?;
    let digest = match body.get(3)? {
        2 => MessageDigest::sha1(),
        8 => MessageDigest::sha256(),
        9 => MessageDigest::sha384(),
        10 => MessageDigest::sha512(),
        _ => return None,
    };
    let hashed = body.get(..6 + take_number(&mut body.get(4..)?, 2)?)?;
    let mut rest = &body[hashed.len()..];
    let unhashed = take_number(&mut rest, 2)?;
    let start = rest.get(unhashed..unhashed + 2)?;
    let trailer = [hashed, &[4, 0xff], &u32::try_from(hashed.len()).ok()?.to_be_bytes()].concat();
    let lines: Vec<&str> = text.trim_end().lines().collect();
    let mut texts =
        ["\n", "\r\n"].into_iter().flat_map(|end| [0, 1, 2].map(|last| lines.join(end) + &end.repeat(last)));
    Some(texts.any(|text| hash(digest, &[text.as_bytes(), &trailer].concat()).is_ok_and(|sum| sum.starts_with(start))))
}

fn blocks(armoured: &str) -> Vec<Vec<u8>> {
    let decode = |block: &str| {
        let lines = block.lines().skip(1).map(str::trim).take_while(|line| !line.starts_with(['=', '-']));
        STANDARD.decode(lines.filter(|line| !line.contains(':')).collect::<String>()).ok()
    };
    armoured.split("-----BEGIN PGP ").skip(1).filter_map(decode).collect()
}

fn ids_in(bytes: &[u8]) -> Vec<String> {
    let id = |body: &[u8]| match body.first()? {
        4 => {
            let size = u16::try_from(body.len()).ok()?.to_be_bytes();
            Some(hex::encode(&openssl::sha::sha1(&[&[0x99], &size[..], body].concat())[12..]))
        }
        6 => {
            let size = u32::try_from(body.len()).ok()?.to_be_bytes();
            Some(hex::encode(&openssl::sha::sha256(&[&[0x9b], &size[..], body].concat())[..8]))
        }
        _ => None,
    };
    let keys = packets(bytes).into_iter().filter(|(tag, _)| [PUBLIC_KEY, PUBLIC_SUBKEY].contains(tag));
    keys.filter_map(|(_, body)| id(body)).collect()
}

fn packets(mut bytes: &[u8]) -> Vec<(u8, &[u8])> {
    std::iter::from_fn(|| {
        let first = *bytes.split_off_first()?;
        let (tag, size) = match first & 0x40 {
            0 => ((first >> 2) & 0x0f, take_number(&mut bytes, 1 << (first & 3))?),
            _ => (first & 0x3f, take_length(&mut bytes)?),
        };
        Some((tag, bytes.split_off(..size)?))
    })
    .collect()
}

fn take_number(bytes: &mut &[u8], count: usize) -> Option<usize> {
    Some(bytes.split_off(..count)?.iter().fold(0, |number, byte| (number << 8) | usize::from(*byte)))
}

fn take_length(bytes: &mut &[u8]) -> Option<usize> {
    match take_number(bytes, 1)? {
        255 => take_number(bytes, 4),
        first @ 192.. => Some(((first - 192) << 8) + take_number(bytes, 1)? + 192),
        first => Some(first),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = include_str!("../../../../tests/data/repo/key-with-subkey.asc");

    #[test]
    fn ids_agree_with_gpg() {
        assert_eq!(key_ids(KEY), ["0bd6030c0f59cfbf", "e126051b5259bf3a"]);
        assert_eq!(
            signer(include_str!("../../../../tests/data/repo/repomd.xml.asc")).as_deref(),
            Some("e126051b5259bf3a")
        );
    }

    #[test]
    fn a_key_cut_anywhere_gives_no_wrong_id() {
        let whole = key_ids(KEY);
        assert!((0..KEY.len()).all(|end| whole.starts_with(&key_ids(&KEY[..end]))));
    }
}
