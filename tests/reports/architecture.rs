//! The rule of `docs/architecture.md`: a module uses only those that `lib.rs` lists before it.

use std::fs::read_to_string;
use std::path::Path;

use regex_lite::Regex;
use walkdir::WalkDir;

#[test]
fn a_module_uses_only_those_above_it() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let list = read_to_string(source.join("lib.rs")).unwrap();
    let modules: Vec<&str> = list.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    assert_eq!(modules.first(), Some(&"order"));
    for (place, module) in modules.iter().enumerate().take(modules.len() - 1) {
        let later = Regex::new(&format!(r"\bcrate::(\{{[^;]*\b)?({})\b", modules[place + 1..].join("|"))).unwrap();
        for file in WalkDir::new(source.join(module)).into_iter().map(Result::unwrap) {
            let text = if file.file_type().is_file() { read_to_string(file.path()).unwrap() } else { continue };
            let mut code = text.lines().filter(|line| !line.trim_start().starts_with("//"));
            assert_eq!(code.find(|line| later.is_match(line)), None, "in {}", file.path().display());
        }
    }
}
