//! Text and single steps, in compressed blocks that stay packed in memory until one is asked for.

use indexmap::IndexSet;
use itertools::Itertools;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{envelope, malformed};
use crate::files::{FileId, LARGEST_PIECE, Result};
use crate::order::InOrder;
use crate::run::Run;
use crate::run::carried::Carried;
use crate::run::steps::{Lens, Step, StepKind, StepRequest};
use crate::run::text::{Speaker, TextRef, TrialText, Turn};

const TEXTS_IN_A_BLOCK: usize = 128;
const STEPS_IN_A_BLOCK: usize = 2_048;

#[derive(Serialize, Deserialize)]
struct StoredText {
    question: String,
    prompt: String,
    choices: Vec<String>,
    target: String,
    output: String,
    notes: Vec<(String, String)>,
    /// Speaker, tool and text. The speakers are system, user, model, reasoning, call, result and failed result.
    transcript: Vec<(u8, String, String)>,
    failures: Vec<(String, String)>,
}

#[derive(Serialize, Deserialize)]
struct StoredStep {
    /// A position among the block's keys.
    item: u32,
    choice: u32,
    number: u32,
    /// The step's token and each layer's id, token and values; or else only the layer at which it settles.
    lens: std::result::Result<(String, Vec<StoredLens>), u16>,
}

type StoredLens = (Option<i64>, String, [Option<f32>; 3]);

fn pack(entries: &[impl Serialize]) -> Result<Vec<u8>> {
    Ok(zstd::bulk::compress(&postcard::to_stdvec(entries).map_err(|_| malformed())?, 3)?)
}

fn unpack<T: DeserializeOwned>(block: &[u8]) -> Result<Vec<T>> {
    postcard::from_bytes(&envelope::unpack(block, LARGEST_PIECE)?).map_err(|_| malformed())
}

/// Fills a run's blocks.
#[derive(Default)]
pub struct Writer {
    carried: Carried,
    texts: Vec<StoredText>,
    steps: Vec<StoredStep>,
    keys: IndexSet<String>,
}

impl Writer {
    pub fn text(&mut self, text: TrialText) -> Result<TextRef> {
        let number = self.carried.texts.len() * TEXTS_IN_A_BLOCK + self.texts.len();
        let turn = |Turn { speaker, text }| match speaker {
            Speaker::System => (0, String::new(), text),
            Speaker::User => (1, String::new(), text),
            Speaker::Model => (2, String::new(), text),
            Speaker::Reasoning => (3, String::new(), text),
            Speaker::Call { tool } => (4, tool, text),
            Speaker::Tool { tool, failed } => (5 + u8::from(failed), tool, text),
        };
        let TrialText { question, prompt, choices, target, output, notes, transcript, failures } = text;
        self.texts.push(StoredText {
            question,
            prompt,
            choices,
            target,
            output,
            notes,
            transcript: transcript.into_iter().map(turn).collect(),
            failures,
        });
        self.close_blocks(TEXTS_IN_A_BLOCK, usize::MAX)?;
        Ok(TextRef { file: FileId(0), offset: number as u64, length: 0 })
    }

    /// With a `settled` layer, the step's tokens and values are left out.
    pub fn step(&mut self, key: &str, step: &Step, settled: Option<usize>) -> Result<()> {
        let lens =
            |lens: &Lens| (lens.token_id, lens.token.clone(), lens.values.map(|value| value.map(|value| value as f32)));
        let lens = settled
            .map_or_else(|| Ok((step.token.clone(), step.lens.iter().map(lens).collect())), |layer| Err(layer as u16));
        self.carried.has_tokens = settled.is_none();
        let item = self.keys.get_index_of(key).unwrap_or_else(|| self.keys.insert_full(key.to_owned()).0) as u32;
        self.steps.push(StoredStep { item, choice: step.choice, number: step.number, lens });
        self.close_blocks(usize::MAX, STEPS_IN_A_BLOCK)
    }

    pub fn finish(mut self) -> Result<Carried> {
        self.close_blocks(1, 1)?;
        Ok(self.carried)
    }

    fn close_blocks(&mut self, texts: usize, steps: usize) -> Result<()> {
        if self.texts.len() >= texts {
            self.carried.texts.push(pack(&std::mem::take(&mut self.texts))?);
        }
        if self.steps.len() >= steps {
            self.carried.steps.push((self.keys.drain(..).collect(), pack(&std::mem::take(&mut self.steps))?));
        }
        Ok(())
    }
}

pub fn read_text(carried: &Carried, run: &Run, rows: &[usize], each: &mut dyn FnMut(usize, TrialText)) {
    let numbered = rows
        .iter()
        .filter_map(|&row| Some((run.rows.texts(row).first()?.offset as usize, row)))
        .ordered()
        .collect_vec();
    for wanted in numbered.chunk_by(|a, b| a.0 / TEXTS_IN_A_BLOCK == b.0 / TEXTS_IN_A_BLOCK) {
        let block =
            carried.texts.get(wanted[0].0 / TEXTS_IN_A_BLOCK).and_then(|block| unpack::<StoredText>(block).ok());
        let mut texts = block.into_iter().flatten().map(Some).collect_vec();
        for &(number, row) in wanted {
            each(
                row,
                texts.get_mut(number % TEXTS_IN_A_BLOCK).and_then(Option::take).map(restore_text).unwrap_or_default(),
            );
        }
    }
}

fn restore_text(stored: StoredText) -> TrialText {
    let turn = |(speaker, tool, text)| {
        let speaker = match speaker {
            0 => Speaker::System,
            1 => Speaker::User,
            2 => Speaker::Model,
            3 => Speaker::Reasoning,
            4 => Speaker::Call { tool },
            _ => Speaker::Tool { tool, failed: speaker > 5 },
        };
        Turn { speaker, text }
    };
    let StoredText { question, prompt, choices, target, output, notes, transcript, failures } = stored;
    TrialText {
        question,
        prompt,
        choices,
        target,
        output,
        notes,
        transcript: transcript.into_iter().map(turn).collect(),
        failures,
    }
}

pub fn read_steps(carried: &Carried, run: &Run, request: StepRequest, each: &mut dyn FnMut(&Step)) -> Result<()> {
    let Some(layers) = run.layers.as_ref().filter(|_| request.kind == StepKind::Lens) else { return Ok(()) };
    let items: std::collections::HashMap<&str, usize> =
        (0..run.items()).filter(|&item| (request.wanted)(item)).map(|item| (run.key(item), item)).collect();
    for (keys, block) in
        carried.steps.iter().filter(|(keys, _)| keys.iter().any(|key| items.contains_key(key.as_str())))
    {
        for stored in unpack::<StoredStep>(block)? {
            let Some(&item) = keys.get(stored.item as usize).and_then(|key| items.get(key.as_str())) else { continue };
            // Without its tokens, a step has one stand-in below the layer at which it settles and another from there on.
            let stand_ins = |settled: u16| {
                (0..=layers.blocks)
                    .map(|layer| (Some((layer >= settled.into()).into()), String::new(), [None; 3]))
                    .collect()
            };
            let (token, lens) = stored.lens.unwrap_or_else(|settled| (String::new(), stand_ins(settled)));
            if lens.len() != layers.blocks + 1 {
                return Err(malformed());
            }
            let lens = lens.into_iter().map(|(token_id, token, values)| Lens {
                token_id,
                token,
                values: values.map(|value| value.map(f64::from)),
            });
            each(&Step {
                item,
                choice: stored.choice,
                number: stored.number,
                token,
                lens: lens.collect(),
                cells: Vec::new(),
            });
        }
    }
    Ok(())
}
