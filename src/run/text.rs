//! Prompts and outputs stay in their files. A run holds where they are, and they are read when shown.

use serde::{Deserialize, Serialize};

use crate::files::FileId;

/// One record within the text of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct TextRef {
    pub file: FileId,
    pub offset: u64,
    pub length: u32,
}

impl TextRef {
    pub fn new(file: FileId, offset: u64, record: &[u8]) -> Self {
        Self { file, offset, length: record.len() as u32 }
    }

    pub fn range(&self) -> std::ops::Range<u64> {
        self.offset..self.offset + u64::from(self.length)
    }

    /// For a record that is a slice of the file's whole `text`.
    pub fn within(file: FileId, text: &[u8], record: &[u8]) -> Self {
        Self::new(file, (record.as_ptr().addr() - text.as_ptr().addr()) as u64, record)
    }
}

/// What was asked and answered in one trial. Empty parts are not shown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrialText {
    /// The bare question, where the prompt holds more.
    pub question: String,
    pub prompt: String,
    pub choices: Vec<String>,
    pub target: String,
    pub output: String,
    /// Anything else, labelled: an extracted answer, a grader's reason, further samples.
    pub notes: Vec<(String, String)>,
    /// What happened after the prompt, where that is more than the output.
    pub transcript: Vec<Turn>,
    /// The checks that the output failed, each with its reason.
    pub failures: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub speaker: Speaker,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Speaker {
    System,
    User,
    Model,
    Reasoning,
    /// The model calls a tool. The text is the arguments.
    Call {
        tool: String,
    },
    /// The tool's result, or its error.
    Tool {
        tool: String,
        failed: bool,
    },
}

impl TrialText {
    pub fn note(&mut self, label: impl Into<String>, text: impl Into<String>) {
        let note = (label.into(), text.into());
        if !note.1.is_empty() && !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Changes each of its texts.
    pub fn edit(&mut self, change: impl FnMut(&mut String)) {
        let labelled = self.notes.iter_mut().chain(&mut self.failures).flat_map(|(label, text)| [label, text]);
        let single = [&mut self.question, &mut self.prompt, &mut self.target, &mut self.output]
            .into_iter()
            .chain(&mut self.choices);
        single.chain(labelled).chain(self.transcript.iter_mut().map(|turn| &mut turn.text)).for_each(change);
    }

    /// Everything that a search looks through. Few-shot examples are shared by many items, so the bare question
    /// stands for the prompt where there is one.
    pub fn searched(&self) -> impl Iterator<Item = &String> {
        let asked = if self.question.is_empty() { &self.prompt } else { &self.question };
        let notes = self.notes.iter().chain(&self.failures).map(|(_, text)| text);
        let notes = notes.chain(self.transcript.iter().map(|turn| &turn.text));
        [asked, &self.target, &self.output].into_iter().chain(&self.choices).chain(notes)
    }
}

/// Reads text for the analyses and views, which know nothing of files.
pub trait TextSource {
    /// Calls `each` with the text of these rows, in the order that is quickest to read.
    fn read(&self, run: &super::Run, rows: &[usize], each: &mut dyn FnMut(usize, TrialText));
}
