use super::exhibit::{Exhibit, Notation};
use super::page::with_report;
use crate::chart::frame::Viewing;
use crate::report::chart::{Axis, Chart, HeatMap, Point, Series, Shape};
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{Ink, strong};

fn text(exhibit: Exhibit) -> String {
    String::from_utf8(exhibit.bytes().unwrap()).unwrap()
}

fn written(notation: Notation, rows: &[[&str; 2]]) -> String {
    let rows = rows.iter().map(|row| row.map(Cell::from).into());
    text(Exhibit::Table(Table::new("t", vec![Column::words("Run"), Column::numbers("Score")], rows), notation))
}

fn curves(names: [&str; 2]) -> Chart {
    let line =
        |name, ink| Series::new(name, Ink::Series(ink), Shape::Line, [Point::at(0.0, 1.0), Point::at(100.0, 2.0)]);
    Chart::new("The title", Axis::new("depth"), Axis::new("loss"), vec![line(names[0], 0), line(names[1], 1)])
}

#[test]
fn csv_has_plain_numbers_and_a_column_for_each_end_of_an_interval() {
    assert_eq!(
        written(Notation::Csv, &[["1,2", "−1,234.5"], ["b", "+0.3 [−0.3, +0.9]"], ["c", "–"], ["d", "< 0.0001"]]),
        concat!(
            "\"Run\",\"Score\",\"Score (low)\",\"Score (high)\"\n\"1,2\",-1234.5,\"\",\"\"\n\"b\",0.3,-0.3,0.9\n",
            "\"c\",\"\",\"\",\"\"\n\"d\",\"< 0.0001\",\"\",\"\"\n"
        )
    );
}

#[test]
fn csv_keeps_a_marked_difference_a_number() {
    assert_eq!(written(Notation::Csv, &[["a", "▼ −17.5"]]), "\"Run\",\"Score\",\"Score (mark)\"\n\"a\",-17.5,\"▼\"\n");
}

#[test]
fn csv_holds_no_formula() {
    for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-1e3+cmd|' /C calc'!A0", "＝1"] {
        let csv = written(Notation::Csv, &[[formula, formula]]);
        let row = ::csv::Reader::from_reader(csv.as_bytes()).into_records().next().unwrap().unwrap();
        assert_eq!(row, vec![format!("'{formula}"); 2]);
    }
    assert!(written(Notation::Csv, &[["\t=1", "\r=2"]]).ends_with("\"' =1\",\"' =2\"\n"));
}

#[test]
fn latex_obeys_nothing_that_a_user_wrote() {
    let latex =
        written(Notation::Latex, &[[r"\input{/a} ^^5c 5% a_b & $x$ #1 ~", "−0.3"], ["[2em]org--name\n\nx", "1"]]);
    let expected = r"% Needs \usepackage{booktabs}
\begin{tabular}{lr}
\toprule
Run & Score \\
\midrule
\textbackslash{}input\{/a\} \textasciicircum{}\textasciicircum{}5c 5\% a\_b \& \$x\$ \#1 \textasciitilde{} & $-$0.3 \\
{}[2em]org-{}-name  x & 1 \\
\bottomrule
\end{tabular}
";
    assert_eq!(latex, expected);
    let bold = Table::new("t", vec![Column::numbers("n")], [vec![strong("}1").into()]]);
    assert!(text(Exhibit::Table(bold, Notation::Latex)).contains(r"\textbf{\}1} \\"));
}

#[test]
fn markdown_keeps_a_name_in_its_cell() {
    let markdown = written(Notation::Markdown, &[["<img>|\n*a*", "1"]]);
    assert_eq!(markdown, "| Run | Score |\n| --- | ---: |\n| &lt;img&gt;\\| \\*a\\* | 1 |\n");
}

#[test]
fn a_figure_has_the_readers_zoom_and_series_with_a_legend_and_no_title() {
    let viewing = Viewing { hidden: vec!["second".into()], x: Some((40.0, 50.0)), y: None };
    let svg = text(Exhibit::Chart(curves(["first", "second"]), viewing));
    let labels: Vec<&str> = svg.lines().filter(|line| !line.starts_with('<')).collect();
    assert!(["first", "depth", "loss", "44"].iter().all(|label| labels.contains(label)), "{labels:?}");
    assert!(["second", "The title", "100"].iter().all(|label| !labels.contains(label)), "{labels:?}");
    assert!(svg.contains("#0072B2") && !svg.contains("#E69F00"));
    // 11.5 pixels, at 8 units to the pixel.
    assert_eq!(svg.matches(r#"font-size="92""#).count(), svg.matches("<text").count());
    assert!(svg.contains(r#"width="600""#) && svg.contains(r#"viewBox="0 0 4800 "#) && svg.ends_with("</svg>\n"));
}

#[test]
fn a_name_stays_text_in_a_figure() {
    let svg = text(Exhibit::Chart(curves(["</text><script>a</script>", "b\u{1}\u{ffff}&"]), Viewing::default()));
    assert!(svg.contains("&lt;/text&gt;&lt;script&gt;") && !svg.contains("<script"));
    assert!(svg.contains("b\u{fffd}&amp;"));
}

#[test]
fn a_heat_map_has_its_colour_key() {
    let map = HeatMap {
        name: "../Lens: 1/2".into(),
        x_title: "item".into(),
        y_title: "layer".into(),
        value_title: "probability".into(),
        columns: vec!["a".into()],
        rows: vec!["b".into()],
        values: vec![0.5],
        range: (0.25, 0.75),
        judged: false,
        column_links: Vec::new(),
    };
    let exhibit = Exhibit::HeatMap(map);
    assert_eq!(exhibit.file().0, "abreast-lens-1-2.svg");
    let svg = text(exhibit);
    assert!(["\nprobability\n", "\n0.25\n", "\n0.75\n", "#E6EFFA", "#0B2F66"].iter().all(|part| svg.contains(part)));
}

#[test]
fn a_report_replaces_the_one_in_a_page_and_only_a_whole_page_will_do() {
    let page = |code, report| {
        format!(
            r#"<meta name="asset:page.wasm" content="{code}"><meta name="asset:report.abreast" content="{report}">"#
        )
    };
    assert_eq!(
        with_report(page("data:a", "old").as_bytes(), b"\"></script>").unwrap(),
        page("data:a", "data:application/octet-stream;base64,Ij48L3NjcmlwdD4=")
    );
    assert!(with_report(page("assets/page.wasm", "").as_bytes(), b"").is_err());
}
