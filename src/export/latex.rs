//! A table for LaTeX's booktabs package.

use itertools::Itertools;

use crate::report::document::{publishable, spelled};
use crate::report::table::Table;
use crate::report::text::{Span, Style, Text};

pub fn table(table: &Table) -> String {
    let (rows, numeric) = spelled(table, inline);
    let alignment: String = numeric.iter().map(|&numeric| if numeric { 'r' } else { 'l' }).collect();
    let mut lines = rows.iter().map(|row| format!("{} \\\\\n", row.join(" & ")));
    let titles = lines.next().unwrap_or_default();
    format!(
        "% Needs \\usepackage{{booktabs}}\n\\begin{{tabular}}{{{alignment}}}\n\\toprule\n{titles}\\midrule\n{}\
         \\bottomrule\n\\end{{tabular}}\n",
        lines.format("")
    )
}

fn inline(text: &Text) -> String {
    let span = |span: &Span| match span.style {
        Style::Strong => format!("\\textbf{{{}}}", escaped(&span.text)),
        _ => escaped(&span.text),
    };
    let line: String = text.0.iter().map(span).collect();
    // At the start of a row, these would be read as an option of the line break or the rule before it.
    if line.trim_start().starts_with(['[', '*']) { format!("{{}}{line}") } else { line }
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for character in publishable(text).chars() {
        match command(character) {
            Some(command) => out.push_str(command),
            None if "&%$#_{}".contains(character) => out.extend(['\\', character]),
            // Two hyphens would join into a dash.
            None if character == '-' && out.ends_with('-') => out.push_str("{}-"),
            None => out.push(character),
        }
    }
    out
}

/// For the characters that LaTeX obeys or misprints, and for abreast's own symbols, which pdfLaTeX does not know.
fn command(character: char) -> Option<&'static str> {
    Some(match character {
        '\\' => r"\textbackslash{}",
        '^' => r"\textasciicircum{}",
        '~' => r"\textasciitilde{}",
        '`' => r"\textasciigrave{}",
        '<' => r"\textless{}",
        '>' => r"\textgreater{}",
        '|' => r"\textbar{}",
        '−' => "$-$",
        '±' => r"$\pm$",
        'χ' => r"$\chi$",
        '⇄' => r"$\leftrightarrow$",
        '‹' => r"$\langle$",
        '›' => r"$\rangle$",
        '×' | '✗' => r"$\times$",
        '✓' => r"$\surd$",
        '≤' => r"$\leq$",
        '≥' => r"$\geq$",
        '≈' => r"$\approx$",
        '≠' => r"$\neq$",
        '∞' => r"$\infty$",
        '→' => r"$\rightarrow$",
        '←' => r"$\leftarrow$",
        '↑' | '▲' => r"$\uparrow$",
        '↓' | '▼' => r"$\downarrow$",
        'Δ' => r"$\Delta$",
        '⚠' => "(!)",
        _ => return None,
    })
}
