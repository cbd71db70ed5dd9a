//! What is kept of a generated text while it is at hand, since the text itself stays in its file.

use super::{Row, fact};

#[derive(Clone, Copy, Debug, Default)]
pub struct Generation<'a> {
    pub text: &'a str,
    pub finish_reason: Option<&'a str>,
}

impl Row<'_> {
    pub fn generation(&mut self, generation: Generation) -> &mut Self {
        self.fact(fact::FINISH_REASON, generation.finish_reason.unwrap_or_default())
    }
}
