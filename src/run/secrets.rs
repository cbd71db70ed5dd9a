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

static KEYS: [Rule; 3] = [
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

static PATHS: [Rule; 1] = [Rule {
    cues: &["/", ":\\"],
    pattern: LazyLock::new(|| {
        Regex::new(r#"(^|[^\w/.:]|file://)(?:~|/(?:home|Users|root|mnt|media|scratch|data|work|workspace|tmp|private|var|opt|srv)|[A-Za-z]:)[/\\]+(?:[^\s"'/\\]+[/\\]+)*"#).ok()
    }),
    replacement: "${1}…/",
}];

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
        assert_eq!(masked("File \"/home/ann/x/run.py\"\nat C:\\Users\\ann\\run.py"), "File \"…/run.py\"\nat …/run.py");
    }

    #[test]
    fn prose_stays() {
        for text in [
            "The task-list-for-everyone has a key: value.",
            "The bearer arrived with 3/4 of it",
            "https://example.org/home/page",
        ] {
            assert_eq!(masked(text), text);
        }
    }
}
