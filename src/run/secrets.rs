//! Masks API keys and local paths in text that came from a run's files.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;

/// A pattern is tried only on lines that hold one of its cues, since nearly all text has none and searching is slow.
struct Rule {
    cues: &'static [&'static str],
    pattern: LazyLock<Option<Regex>>,
    replacement: &'static str,
}

static KEYS: [Rule; 4] = [
    // Within a file's name. It takes a long unbroken run, so that `llama_hf_7B_instruct` stays.
    Rule {
        cues: &["_sk-", "_hf_", "_gsk_", "_xai-", "_ghp_", "_github_pat_", "_xox", "_AIza", "_AKIA"],
        pattern: LazyLock::new(|| {
            Regex::new(r"_(?:sk-|hf_|gsk_|xai-|ghp_|github_pat_|xox[a-z]-|AIza|AKIA)[\w-]*[A-Za-z\d]{16}[\w-]*").ok()
        }),
        replacement: "_[masked]",
    },
    Rule {
        cues: &["sk-", "hf_", "gsk_", "xai-", "ghp_", "github_pat_", "xox", "AIza", "AKIA"],
        pattern: LazyLock::new(|| {
            Regex::new(
                r"\b(?:(?:sk-|hf_|gsk_|xai-|ghp_|github_pat_|xox[a-z]-)[\w-]*[A-Z\d][\w-]{7,}|(?:AIza|AKIA)[\w-]{16,})",
            )
            .ok()
        }),
        replacement: "[masked]",
    },
    Rule {
        cues: &["key", "Key", "KEY", "oken", "OKEN", "ecret", "ECRET", "assword", "ASSWORD", "earer"],
        pattern: LazyLock::new(|| {
            Regex::new(r#"(?i)((?:api[_ -]?key(?: provided)?|(?:access|auth|hf|api)[_-]?token|secret(?:[_-]?access)?[_-]?key|client[_-]?secret|[_-]password|[?&](?:key|token))\\?["']?\s*[:=]\s*\\?["']?|\bbearer\s+)[\w./+=-]*[\d_-][\w./+=-]{5,}"#).ok()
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
        cues: &["/", ":\\", "\\\\"],
        pattern: LazyLock::new(|| {
            // A slash after a closing bracket divides, and one after `<` ends an element.
            let before = r"(^|[^\w/\\.)\]}<*]|file://)";
            let local = r#"(?:~|/[\w.][^\s"'/\\<>]*|[A-Za-z]:)[/\\]+"#;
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
    apply(&KEYS, text)
}

/// For anything that leaves this device. Of a local path only the last part is left.
pub fn without_keys_or_paths(text: &str) -> String {
    apply(&PATHS, &without_keys(text)).into_owned()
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
    }

    #[test]
    fn prose_stays() {
        for text in [
            "The task-list-for-everyone has a key: value.",
            "The bearer arrived with 3/4 of it",
            "https://example.org/home/page",
            "<b><i>(a+b)/c/d</i></b> and/or llama_hf_7B_instruct in __init__.py",
            r"1 \\alpha\\beta\\gamma",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
