//! Vocabulary pieces as text that people can read.

/// How a vocabulary writes its pieces. The files do not say, but its spaces give it away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spelling {
    /// As GPT-2 does, with a printable character for each byte: `Ġ` is a space.
    Bytes,
    /// As SentencePiece does: `▁` is a space, and `<0x0A>` a byte.
    Text,
}

impl Spelling {
    pub fn of<'a>(tokens: impl Iterator<Item = &'a str>) -> Self {
        let mut marked = false;
        for letter in tokens.flat_map(str::chars) {
            if letter == '▁' {
                return Self::Text;
            }
            marked |= matches!(letter, 'Ġ' | 'Ċ');
        }
        if marked { Self::Bytes } else { Self::Text }
    }

    /// With spaces and line breaks made visible. A fragment of a character is shown as its bytes.
    pub fn readable(self, token: &str) -> String {
        let bytes = match self {
            Self::Bytes => token.chars().map(byte_of).collect(),
            Self::Text => escaped_byte(token).map(|byte| vec![byte]),
        };
        let bytes = bytes.unwrap_or_else(|| token.as_bytes().to_vec());
        let mut text = String::new();
        for chunk in bytes.utf8_chunks() {
            text.extend(chunk.valid().chars().map(|letter| match letter {
                ' ' | '▁' => "␣".to_owned(),
                '\n' => "↵".to_owned(),
                '\t' => "⇥".to_owned(),
                _ if is_invisible(letter) => format!("‹U+{:04X}›", u32::from(letter)),
                _ => letter.to_string(),
            }));
            text.extend(chunk.invalid().iter().map(|byte| format!("‹{byte:02X}›")));
        }
        text
    }
}

fn is_invisible(letter: char) -> bool {
    let has_no_width = matches!(letter, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}');
    letter.is_control() || letter.is_whitespace() || has_no_width
}

fn escaped_byte(token: &str) -> Option<u8> {
    u8::from_str_radix(token.strip_prefix("<0x")?.strip_suffix('>')?, 16).ok()
}

/// Printable Latin-1 bytes stand for themselves. The others are numbered on from U+0100.
fn byte_of(letter: char) -> Option<u8> {
    let is_printable = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xA1..=0xAC | 0xAE..=0xFF);
    match u8::try_from(letter) {
        Ok(byte) => Some(byte).filter(is_printable),
        Err(_) => (0..=u8::MAX).filter(|byte| !is_printable(byte)).nth(letter as usize - 0x100),
    }
}

#[cfg(test)]
mod tests {
    use super::Spelling;

    #[test]
    fn pieces_read_as_their_text() {
        let read = |tokens: &[&str]| {
            let spelling = Spelling::of(tokens.iter().copied());
            tokens.iter().map(|token| spelling.readable(token)).collect::<Vec<_>>().join(" ")
        };
        // "한" is ED 95 9C in UTF-8, and "ü" is C3 BC.
        assert_eq!(read(&["ĠParis", "Ċ", "íķľ", "íķ", "BrÃ¼", "Âł"]), "␣Paris ↵ 한 ‹ED›‹95› Brü ‹U+00A0›");
        assert_eq!(read(&["▁café", "<0x0A>", "<0xED>", "한"]), "␣café ↵ ‹ED› 한");
    }
}
