//! The evidence of how a generation ended: the provider's reason, and the look of the text.

use super::answer::{self, Found};
use super::{head, repetition, tail};

/// A text that goes on this many bytes past its last tag, and then breaks off, had not given its final answer.
const AFTERTHOUGHT: usize = 400;
/// From this many bytes a text is prose, not a phrase.
const PROSE: usize = 120;
/// Giving up is looked for only this close to either end of a text. In between it is thinking aloud.
const EDGE: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    Clean,
    Truncated,
    Degenerate,
    GaveUp,
    NoAnswer,
}

impl Ending {
    pub const ALL: [Self; 5] = [Self::Clean, Self::Truncated, Self::Degenerate, Self::GaveUp, Self::NoAnswer];

    /// In files, addresses and the JSON report.
    pub fn key(self) -> &'static str {
        ["clean", "truncated", "degenerate", "gave_up", "no_answer"][self as usize]
    }

    pub fn label(self) -> &'static str {
        ["clean", "truncated", "degenerate", "gave up", "no answer"][self as usize]
    }

    pub fn from_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ending| ending.key() == key)
    }
}

/// What a provider's finish reason means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    Stopped,
    /// It stopped to call a tool, and so may have written nothing.
    Called,
    OutOfTokens,
    Refused,
}

impl Finish {
    /// None for `unknown`, `other` and any spelling that is not known here.
    pub fn of(reason: &str) -> Option<Self> {
        // Some clients write an enum's name: `FinishReason.MAX_TOKENS`.
        let reason = reason.rsplit('.').next()?.to_ascii_lowercase().replace(['_', '-', ' '], "");
        match reason.strip_prefix("finishreason").unwrap_or(&reason) {
            "stop" | "endturn" | "stopsequence" | "endoftext" | "eos" | "eostoken" | "complete" | "completed" => {
                Some(Self::Stopped)
            }
            "toolcalls" | "toolcall" | "tooluse" | "functioncall" => Some(Self::Called),
            "length" | "maxtokens" | "maxoutputtokens" | "maxlength" | "modellength" | "modelcontextwindowexceeded" => {
                Some(Self::OutOfTokens)
            }
            "contentfilter"
            | "contentfiltered"
            | "refusal"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibitedcontent"
            | "guardrailintervened" => Some(Self::Refused),
            _ => None,
        }
    }
}

/// What the text alone shows. Whether `Phrase` or `Finished` is a fault depends on the rest of the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// In the form that the task declares.
    Formed,
    Tagged,
    /// No tag, and it ends with a sentence, a list or a single word.
    Finished,
    /// A few words without closing punctuation.
    Phrase,
    /// Prose without closing punctuation.
    Unpunctuated,
    /// Ends where no sentence can: on a comma, an operator or `the`.
    Dangling,
    Blank,
    Loop,
    /// It loops, and still has a tagged answer near its end.
    LoopThenTag,
    GivesUp,
}

impl Look {
    pub const ALL: [(Self, &str); 10] = [
        (Self::Formed, "in the declared form"),
        (Self::Tagged, "tagged answer"),
        (Self::Finished, "finished"),
        (Self::Phrase, "phrase"),
        (Self::Unpunctuated, "unpunctuated"),
        (Self::Dangling, "dangling"),
        (Self::Blank, "blank"),
        (Self::Loop, "loop"),
        (Self::LoopThenTag, "loop, then a tagged answer"),
        (Self::GivesUp, "gives up"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|(_, own)| *own == name).map(|(look, _)| look)
    }

    /// `text` is trimmed.
    pub(super) fn of(text: &str, tag: Option<Found>) -> Self {
        if text.is_empty() {
            return Self::Blank;
        }
        let closes = tag.and_then(|tag| tag.at).is_some_and(|at| text.len() - at < AFTERTHOUGHT);
        if repetition::loops(text) {
            return if closes { Self::LoopThenTag } else { Self::Loop };
        }
        let end = Self::of_end(text);
        let breaks_off = [Self::Unpunctuated, Self::Dangling].contains(&end);
        match tag {
            Some(_) if closes || !breaks_off => Self::Tagged,
            _ if breaks_off && text.len() > AFTERTHOUGHT => end,
            _ if gives_up(head(text, EDGE)) || (text.len() > EDGE && gives_up(tail(text, EDGE))) => Self::GivesUp,
            _ => end,
        }
    }

    fn of_end(text: &str) -> Self {
        let line = answer::last_line(text);
        let mut words = line.split_whitespace();
        let (last, first) = (words.next_back().unwrap_or_default(), words.next());
        let is_marker = |word: &str| {
            let numbered = word.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
            numbered || ["-", "*", "•"].contains(&word)
        };
        let in_list =
            || text.lines().nth_back(1).and_then(|above| above.split_whitespace().next()).is_some_and(is_marker);
        let needs_more = matches!(
            last,
            "=" | "+"
                | "-"
                | "/"
                | "×"
                | "the"
                | "an"
                | "and"
                | "or"
                | "but"
                | "of"
                | "to"
                | "with"
                | "from"
                | "by"
                | "is"
                | "are"
                | "we"
                | "that"
                | "which"
                | "because"
                | "if"
                | "then"
                | "than"
        );
        // The bracket of `f(x)` closes no sentence.
        let is_call = last.ends_with(')') && last.contains('(') && last.starts_with(char::is_alphabetic);
        match first {
            _ if line.ends_with([',', ':', '(', '[', '{', '…', '，', '、']) => Self::Dangling,
            None if is_marker(last) && in_list() => Self::Dangling,
            None => Self::Finished,
            Some(_) if needs_more => Self::Dangling,
            Some(first) if is_marker(first) || !(is_call || line.ends_with(char::is_alphanumeric)) => Self::Finished,
            Some(_) if text.len() < PROSE => Self::Phrase,
            Some(_) => Self::Unpunctuated,
        }
    }
}

fn gives_up(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_task = |verb: &str| {
        matches!(
            verb,
            "answer"
                | "solve"
                | "determine"
                | "help"
                | "assist"
                | "provide"
                | "say"
                | "tell"
                | "find"
                | "give"
                | "do"
                | "calculate"
                | "compute"
                | "complete"
                | "comply"
                | "fulfill"
                | "fulfil"
        )
    };
    // An apostrophe of either kind splits a word: `can't` is `can`, `t`.
    let in_english = (0..words.len()).any(|at| match words[at..] {
        ["i", "cannot", "help", "but", ..] | ["i", "can", "t", "help", "but", ..] => false,
        ["i", "cannot", verb, ..] | ["i", "can", "t" | "not", verb, ..] => is_task(verb),
        ["i", "am" | "m", "unable", ..]
        | ["i", "do", "not", "know", ..]
        | ["i", "don", "t", "know", ..]
        | ["i", "give", "up", ..]
        | ["i", "have", "no", "idea", ..]
        | ["cannot", "determine", ..]
        | ["cannot", "be", "determined", ..]
        | ["not", "enough", "information" | "context", ..]
        | ["insufficient", "information" | "data", ..]
        | ["unable", "to", "answer" | "solve" | "determine", ..] => true,
        ["no", "idea", ..] => at == 0,
        _ => false,
    });
    in_english
        || (!text.is_ascii()
            && ["无法确定", "无法回答", "无法判断", "不知道"].iter().any(|phrase| text.contains(phrase)))
}
