//! Whether a higher or a lower score is better, which a table says only through its names.

use itertools::Itertools;

use super::doubt::{Answer, Doubt, column_key, option};
use super::mapping::Column;
use super::roles::{self, Role};
use crate::formats::ReadOptions;

const LOWER: &str = "loss losses wer cer ter mae mse rmse mape nll perplexity ppl bpb bpc brier ece distance regret \
    error errors err mistake mistakes wrong incorrect fail fails failed failure failures toxic toxicity hallucinated \
    hallucination hallucinations harmful harmfulness unsafe violation violations jailbroken latency cost";
const HIGHER: &str = "correct correctness pass passed success resolved solved accuracy acc match em reward f1 bleu \
    chrf rouge rougel meteor precision recall auc auroc ndcg mrr win wins similarity faithfulness relevance quality";
/// Higher is better, unless another word says otherwise: `toxicity_score`.
const GENERAL: &str = "score scores grade verdict result outcome rating points value status";
/// `no_errors`, `error_free` and `attack_success` are not what their other words suggest.
const REVERSING: &str = "no not non without free neg negative attack";
const MOST_ANSWERS: usize = 4;

/// `evalLoss`, `eval/loss` and `Eval loss 2` all have the word `loss`.
fn words(name: &str) -> Vec<String> {
    let spaced = name
        .chars()
        .chain([' '])
        .tuple_windows()
        .flat_map(|(letter, next)| [Some(letter), (letter.is_lowercase() && next.is_uppercase()).then_some(' ')]);
    let spaced = spaced.flatten().collect::<String>().to_lowercase();
    spaced.split(|letter: char| !letter.is_alphanumeric()).map(str::to_owned).collect()
}

/// Whether higher is better, if the name tells.
fn by_name(name: &str) -> Option<bool> {
    let words = words(name);
    let has = |list: &str| {
        let is_it = |known: &str, word: &str| known == word || known == word.trim_end_matches(char::is_numeric);
        list.split(' ').any(|known| words.iter().any(|word| is_it(known, word)))
    };
    match (has(LOWER), has(HIGHER)) {
        _ if has(REVERSING) => None,
        (true, true) => None,
        (true, false) => Some(false),
        (false, higher) => (higher || has(GENERAL)).then_some(true),
    }
}

/// `pass` is good under any name.
pub fn of_column(column: &Column) -> Option<bool> {
    if column.graded { Some(true) } else { by_name(&column.name) }
}

/// Whether higher is better, if the reader or the table tells.
pub fn of_metric(metric: &str, columns: &[Column], options: &ReadOptions) -> Option<bool> {
    let asked = options.get(&column_key(option::BETTER, metric)).map(|end| end != "lower");
    let own = columns.iter().find(|column| column.role == Role::Score && roles::metric_name(&column.name) == metric);
    // The columns of a wide table are named after runs, unless all of them say the same: `a_loss`, `b_loss`.
    let wide = columns.iter().filter(|column| column.role == Role::RunScore).map(of_column);
    asked.or_else(|| match own {
        Some(column) => of_column(column),
        None => wide.dedup().exactly_one().ok().flatten().or_else(|| by_name(metric)),
    })
}

pub fn doubt(unknown: &[&str]) -> Option<Doubt> {
    let key = |metric: &&str| column_key(option::BETTER, metric);
    let lower = |metric: &&str| Answer::new(&format!("Lower {metric} is better"), key(metric), "lower");
    let options = unknown.iter().map(|metric| (key(metric), "higher".to_owned())).collect();
    let higher = Answer { label: "Higher is better".to_owned(), options };
    let answers = unknown.iter().take(MOST_ANSWERS).map(lower).chain([higher]).collect();
    (!unknown.is_empty())
        .then(|| Doubt::passing(format!("Higher is taken as better for {}.", unknown.join(", ")), answers))
}
