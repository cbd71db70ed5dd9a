//! A conversation with its tool calls, turn by turn.

use crate::report::number::counted;
use crate::report::screen::Block;
use crate::report::text::{Ink, Text, code, muted, plain, strong};
use crate::run::text::{Speaker, Turn};

/// Of a longer transcript, the middle is folded away.
const TURNS_AT_EACH_END: usize = 20;

/// `6 steps · 2 tool calls · 1 failed`.
pub fn summary(turns: &[Turn]) -> String {
    let calls = turns.iter().filter(|turn| matches!(turn.speaker, Speaker::Call { .. })).count();
    let failed = turns.iter().filter(|turn| matches!(turn.speaker, Speaker::Tool { failed: true, .. })).count();
    let mut parts = vec![counted(turns.len(), "step")];
    parts.extend((calls > 0).then(|| counted(calls, "tool call")));
    parts.extend((failed > 0).then(|| format!("{failed} failed")));
    parts.join(" · ")
}

pub fn blocks(turns: &[Turn]) -> Vec<Block> {
    let mut blocks: Vec<Block> = turns.iter().map(passage).collect();
    if turns.len() > 3 * TURNS_AT_EACH_END {
        let middle = TURNS_AT_EACH_END..turns.len() - TURNS_AT_EACH_END;
        let title = format!("In between: {}", summary(&turns[middle.clone()]));
        let folded = blocks.drain(middle).collect();
        blocks.insert(TURNS_AT_EACH_END, Block::Fold { title, blocks: folded });
    }
    blocks
}

fn passage(turn: &Turn) -> Block {
    let (label, style): (Text, fn(String) -> Text) = match &turn.speaker {
        Speaker::System => (muted("System"), plain),
        Speaker::User => (strong("User"), plain),
        Speaker::Model => (strong("Model"), plain),
        Speaker::Reasoning => (muted("Reasoning"), muted),
        Speaker::Call { tool } => (muted("→ Calls ") + strong(tool), plain),
        Speaker::Tool { tool, failed: false } => (muted("← ") + code(tool) + muted(" returns"), plain),
        Speaker::Tool { tool, failed: true } => (plain(format!("✗ {tool} fails")).ink(Ink::Bad), plain),
    };
    let body = if turn.text.is_empty() { muted("(nothing)") } else { style(turn.text.clone()) };
    Block::Passage { label, body, copy: false }
}
