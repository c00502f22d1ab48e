//! A record as it is stored: its JSON as an LZ4 block, after four bytes of length.

use lz4_flex::block::{compress_prepend_size_with_dict, decompress_size_prepended_with_dict};
use serde::{Serialize, de::DeserializeOwned};

use super::sql::Param;
use crate::protocol::{Result, parse_own};

/// The text that records have in common, which is most of a small one. No stored row can be read if it changes.
const DICTIONARY: &[u8] = include_bytes!("body_dictionary.txt");

pub(super) fn pack(record: &impl Serialize) -> Result<Param> {
    let mut json = Vec::with_capacity(2048);
    serde_json::to_writer(&mut json, record)?;
    Ok(Param::Bytes(compress_prepend_size_with_dict(&json, DICTIONARY).into()))
}

pub(super) fn unpack<T: DeserializeOwned>(body: &[u8]) -> Result<T> {
    Ok(parse_own(str::from_utf8(&decompress_size_prepended_with_dict(body, DICTIONARY)?)?)?)
}
