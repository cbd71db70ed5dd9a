//! Masks API keys and local paths in text that came from a run's files.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::files::json::fingerprint;

/// A pattern is tried only on lines that hold one of its cues, since nearly all text has none and searching is slow.
struct Rule {
    cues: &'static [&'static str],
    pattern: LazyLock<Option<Regex>>,
    replacement: &'static str,
}

/// No key's pattern matches fewer bytes than this, and most cells of a table are shorter.
const SHORTEST_KEY: usize = 7;

static KEYS: [Rule; 4] = [
    // A long unbroken run tells a key from a name such as `hf_llama3_8b_instruct`. In a file's name it follows a `_`.
    Rule {
        cues: &["_sk-", "hf_", "gsk_", "xai-", "ghp_", "github_pat_", "xox", "AIza", "AKIA", "nvapi-", "pplx-"],
        pattern: LazyLock::new(|| {
            let start = r"sk-|hf_|gsk_|xai-|ghp_|github_pat_|xox[a-z]-|AIza|AKIA|nvapi-|pplx-";
            Regex::new(&format!(r"(\b|_)(?:{start})[\w-]*[A-Za-z\d]{{16}}[\w-]*")).ok()
        }),
        replacement: "${1}[masked]",
    },
    // These starts are in no name, so less will do. The last is a JSON Web Token.
    Rule {
        cues: &["sk-", "gsk_", "ghp_", "github_pat_", "xox", "AIza", "AKIA", "eyJ"],
        pattern: LazyLock::new(|| {
            let short = r"(?:sk-|gsk_|ghp_|github_pat_|xox[a-z]-)[\w-]*[A-Z\d][\w-]{7,}";
            Regex::new(&format!(r"\b(?:{short}|(?:AIza|AKIA)[\w-]{{16,}}|eyJ[\w-]{{8,}}\.eyJ[\w.-]+)")).ok()
        }),
        replacement: "[masked]",
    },
    Rule {
        cues: &["key", "Key", "KEY", "oken", "OKEN", "ecret", "ECRET", "assword", "ASSWORD", "earer", "Basic "],
        pattern: LazyLock::new(|| {
            let name = r"api[_ -]?key(?: provided)?|(?:access|auth|hf|api)[_-]?token|secret(?:[_-]?access)?[_-]?key|client[_-]?secret|[_-]password|[?&,](?:key|token)";
            // lm-eval writes `=` as `__` in the names of files.
            let before =
                format!(r#"(?:{name})\\?["']?\s*(?:[:=]|__)\s*\\?["']?|\bbearer\s+|\bauthorization\W{{1,6}}basic\s+"#);
            Regex::new(&format!(r"(?i)({before})(?:[\w./+=-]*[\d_-][\w./+=-]{{5,}}|\w{{20}}[\w./+=-]*)")).ok()
        }),
        replacement: "${1}[masked]",
    },
    Rule {
        cues: &["://"],
        pattern: LazyLock::new(|| Regex::new(r"(://[^\s/:@]+:)[^\s/@]+@").ok()),
        replacement: "${1}[masked]@",
    },
];

static PATHS: [Rule; 2] = [
    Rule {
        cues: &["/", ":\\", ".\\", "\\\\"],
        pattern: LazyLock::new(|| {
            // A slash after a closing bracket divides, and one after `<` ends an element.
            let before = r"(^|[^\w/\\.)\]}<*]|file://)";
            let local = r#"(?:~|\.{0,2}/[\w.][^\s"'/\\<>]*|\.\.?\\+[\w.-]{2,}|[A-Za-z]:)[/\\]+"#;
            // A Windows share, as it is and as JSON escapes it.
            let shared = r"\\\\[\w.-]+\\[\w.$-]+\\|\\{4}[\w.-]+\\\\[\w.$-]+\\\\";
            Regex::new(&format!(r#"{before}(?:{local}|{shared})(?:[^\s"'/\\<>]+[/\\]+)*"#)).ok()
        }),
        replacement: "${1}…/",
    },
    // lm-eval writes `=` and `/` as `__` in the names of files.
    Rule {
        cues: &["____"],
        pattern: LazyLock::new(|| Regex::new(r"([a-z])____[A-Za-z\d][^\s,]*__").ok()),
        replacement: "${1}__…__",
    },
];

fn apply<'a>(rules: &[Rule], text: &'a str) -> Cow<'a, str> {
    rules.iter().fold(Cow::Borrowed(text), |text, rule| {
        let has_cue =
            |part: &str| rule.cues.iter().any(|cue| memchr::memmem::find(part.as_bytes(), cue.as_bytes()).is_some());
        let Some(pattern) = has_cue(&text).then(|| rule.pattern.as_ref()).flatten() else { return text };
        text.split_inclusive('\n')
            .map(|line| if has_cue(line) { pattern.replace_all(line, rule.replacement) } else { line.into() })
            .collect::<String>()
            .into()
    })
}

/// Whether a field of this name holds a key or the like.
pub fn names_secret(name: &str) -> bool {
    const SECRETS: [&str; 12] = [
        "key",
        "apikey",
        "token",
        "secret",
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "credential",
        "auth",
        "authorization",
        "cookie",
    ];
    names_any(name, &SECRETS)
}

/// Whether a field holds one of these things itself, as `apiKey` and `user_prompts` do and `question_type` does not.
pub fn names_any(name: &str, things: &[&str]) -> bool {
    const TRAITS: [&str; 12] = [
        "type", "kind", "category", "class", "count", "length", "format", "style", "version", "variant", "language",
        "id",
    ];
    static WORD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new("[A-Z]?[a-z]+|[A-Z]+").ok());
    let words = WORD.iter().flat_map(|word| word.find_iter(name));
    let words: Vec<String> = words.map(|word| word.as_str().to_ascii_lowercase()).collect();
    words.last().is_some_and(|last| !TRAITS.contains(&last.as_str()))
        && words.iter().any(|word| things.contains(&word.strip_suffix('s').unwrap_or(word)))
}

/// For the screen.
pub fn without_keys(text: &str) -> Cow<'_, str> {
    if text.len() < SHORTEST_KEY { text.into() } else { apply(&KEYS, text) }
}

/// For anything that leaves this device. Of a local path only the last part is left.
pub fn without_keys_or_paths(text: &str) -> String {
    apply(&PATHS, &without_keys(text)).into_owned()
}

/// Figures depend on which names are equal, so one that loses a part gains a hash.
fn distinct(name: &str, masked: String) -> String {
    if masked == name { masked } else { format!("{masked} #{:06x}", fingerprint(name.as_bytes()) >> 40) }
}

/// A name for the screen and its address.
pub fn keyless_name(name: &str) -> String {
    distinct(name, without_keys(name).into_owned())
}

/// A name that may leave this device.
pub fn masked_name(name: &str) -> String {
    distinct(name, without_keys_or_paths(name))
}

#[cfg(test)]
mod tests {
    use super::without_keys_or_paths as masked;

    #[test]
    fn keys_and_paths_go() {
        assert_eq!(
            masked("401: Incorrect API key provided: sk-proj-Ab12Cd34Ef56"),
            "401: Incorrect API key provided: [masked]"
        );
        assert_eq!(
            masked(r#"{"api_key": "0123abcd4567"} Bearer eyJhb.G4ci-OiJ9xx"#),
            r#"{"api_key": "[masked]"} Bearer [masked]"#
        );
        assert_eq!(
            masked("https://me:hunter2@example.org/v1?key=abc123def456"),
            "https://me:[masked]@example.org/v1?key=[masked]"
        );
        assert_eq!(masked("token__hf_Ab12Cd34Ef56Gh78,dtype__float32"), "token__[masked],dtype__float32");
        assert_eq!(masked("pretrained____home__ann__gpt2,dtype__auto"), "pretrained__…__gpt2,dtype__auto");
        assert_eq!(masked(r"/lustre/ann/a.csv, chat:/gpfs/ann/b and \\nas\ann\x\c"), "…/a.csv, chat:…/b and …/c");
        assert_eq!(masked("File \"/home/ann/x/run.py\"\nat C:\\Users\\ann\\run.py"), "File \"…/run.py\"\nat …/run.py");
        assert_eq!(masked(r"../ckpt/ann/run3, peft=./out/x and ..\ann\y"), "…/run3, peft=…/x and …/y");
    }

    #[test]
    fn keys_without_a_known_start_go_by_what_precedes_them() {
        for (before, key) in [
            ("model=m,token=", "0123456789abcdef"),
            ("model__m,api_key__", "0123456789abcdef"),
            ("api-key: ", "onlylettersandnodigitatall"),
            ("'Authorization': 'Basic ", "YW5uOmh1bnRlcjIxMjM="),
            ("with ", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2ln"),
        ] {
            assert_eq!(masked(&format!("{before}{key},next")), format!("{before}[masked],next"));
        }
    }

    #[test]
    fn prose_stays() {
        for text in [
            "The task-list-for-everyone has a key: value.",
            "The bearer arrived with 3/4 of it",
            "https://example.org/home/page",
            "hf_llama3_8b_instruct, hf_Mistral-7B-v0.1 and xai-grok-2-latest",
            "Run ./test.sh, and wait.../or/not",
            "<b><i>(a+b)/c/d</i></b> and/or llama_hf_7B_instruct in __init__.py",
            r"1 \\alpha\\beta\\gamma",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
