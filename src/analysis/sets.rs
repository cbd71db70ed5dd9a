//! Named sets of items, so that each count in Pairing and Examples is the length of the list that it opens.

use super::Study;
use super::examples::Bucket;
use crate::groups::alignment::Answers;
use crate::groups::languages::Reason;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Set {
    /// All of them.
    Held,
    /// In every run.
    Matched,
    /// Matched, and not refused.
    Paired,
    /// Matched, but kept out of paired figures by the answer keys.
    Refused,
    /// Matched, with a hash of the content in every run.
    Verified,
    OtherPrompt,
    Answers(Answers),
    Excluded(Reason),
    Bucket(Bucket),
}

/// Each set but the buckets, with its name in an address and in exports, and its label.
const NAMED: [(Set, &str, &str); 19] = [
    (Set::Held, "all", "all items"),
    (Set::Matched, "matched", "in every run"),
    (Set::Paired, "paired", "paired"),
    (Set::Refused, "refused", "refused"),
    (Set::Verified, "verified", "same content, by hash"),
    (Set::OtherPrompt, "other_prompt", "asked with different prompts"),
    (Set::Answers(Answers::Agree), "agree", "answer keys agree"),
    (Set::Answers(Answers::Disagree), "disagree", "answer keys disagree"),
    (Set::Answers(Answers::Unverifiable), "unverifiable", "answer keys cannot be checked"),
    (Set::Answers(Answers::Unknown), "no_gold_evidence", "no answer key"),
    (Set::Excluded(Reason::NotInEveryRun), "not_in_every_run", "not in every run"),
    (Set::Excluded(Reason::OtherContent), "other_content", "same id, different content"),
    (Set::Excluded(Reason::NotInEveryLanguage), "not_in_every_language", "not in every language"),
    (Set::Excluded(Reason::Unmapped), "unmapped", "no row in the mapping"),
    (Set::Excluded(Reason::DuplicateRows), "duplicate_mapping_rows", "several rows in the mapping"),
    (Set::Excluded(Reason::ManyToOne), "many_to_one", "shares its canonical id"),
    (Set::Excluded(Reason::CounterpartManyToOne), "counterpart_many_to_one", "its counterpart is ambiguous"),
    (Set::Excluded(Reason::NoIdentity), "strict_no_identity", "no identity to pair on"),
    (Set::Excluded(Reason::Undecided), "undecided", "nothing is chosen to pair on"),
];

impl Set {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMED.iter().map(|&(set, ..)| set).chain(Bucket::ALL.map(Self::Bucket))
    }

    pub fn key(self) -> &'static str {
        self.names().0
    }

    pub fn label(self) -> &'static str {
        self.names().1
    }

    fn names(self) -> (&'static str, &'static str) {
        let Self::Bucket(bucket) = self else {
            return NAMED.iter().find(|(set, ..)| *set == self).map_or(("", ""), |&(_, key, label)| (key, label));
        };
        let label = match bucket {
            Bucket::OnlyReferenceRight => "only the reference is right",
            Bucket::OnlyReferenceWrong => "only the reference is wrong",
            Bucket::AllRight => "every run is right",
            Bucket::AllWrong => "every run is wrong",
            Bucket::Mixed => "the other runs disagree",
        };
        (bucket.key(), label)
    }

    /// With a `holder`, only that run's items count.
    pub fn holds(self, study: &Study, item: usize, holder: Option<usize>, reference: usize) -> bool {
        let group = &study.group;
        let mut holders = holder.map_or(study.members(), |holder| holder..holder + 1);
        holder.is_none_or(|holder| group.place(holder, item).is_some())
            && match self {
                Self::Held => true,
                Self::Matched => group.is_matched(item),
                Self::Paired => group.is_matched(item) && group.may_pair(item),
                Self::Refused => group.is_matched(item) && !group.may_pair(item),
                Self::Verified => group.is_matched(item) && group.holders(item).all(|(run, own)| run.content(own) != 0),
                Self::OtherPrompt => group.prompts_differ(item),
                Self::Answers(answers) => group.answers(item) == Some(answers),
                Self::Excluded(reason) => holders.any(|member| group.exclusion(member, item) == Some(reason)),
                Self::Bucket(bucket) => Bucket::of(study, reference, item) == Some(bucket),
            }
    }
}
