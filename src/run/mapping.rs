//! A file in which the user says which documents of several languages are one question.

use std::io::{self, Read};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mapping {
    pub path: String,
    /// Of the file's bytes.
    pub sha256: String,
    pub rows: Vec<MappingRow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MappingRow {
    /// A declared label or task.
    pub language: String,
    /// The key of the document in that language's run.
    pub item: String,
    pub id: String,
    /// One for each choice, or none.
    pub choice_ids: Vec<String>,
    pub answer_id: Option<String>,
}

impl Mapping {
    /// What an address knows the file by, wherever it lies.
    pub fn id(&self) -> &str {
        id(&self.sha256)
    }
}

pub fn id(sha256: &str) -> &str {
    sha256.get(..12).unwrap_or(sha256)
}

pub fn sha256(bytes: &mut dyn Read) -> io::Result<String> {
    let (mut hasher, mut block) = (Sha256::new(), vec![0; 64 << 10]);
    loop {
        match bytes.read(&mut block)? {
            0 => return Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect()),
            length => hasher.update(&block[..length]),
        }
    }
}
