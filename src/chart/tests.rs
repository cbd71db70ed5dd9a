use std::collections::HashSet;

use plotters::backend::SVGBackend;
use proptest::prelude::*;

use super::frame::{Frame, Viewing};
use super::heat::{self, Place};
use super::palette::{Marker, Theme};
use super::pen::{cut_into_dashes, shorten};
use super::plot::Plot;
use super::readout::{Pick, Sight};
use super::ruler::Ruler;
use super::values;
use crate::report::chart::{Axis, Chart, Guide, HeatMap, Point, Series, Shape, Ticks};
use crate::report::text::Ink;

fn two_lines() -> Chart {
    let line = |name: &str, number, ys: [f64; 3]| {
        let point = |(x, y): (f64, f64)| Point { y_ends: Some((y - 0.1, y + 0.1)), ..Point::at(x, y) };
        Series::new(name, Ink::Series(number), Shape::Line, [0.0, 0.5, 1.0].into_iter().zip(ys).map(point))
    };
    let series = vec![line("low", 0, [0.1, 0.2, 0.3]), line("high", 1, [0.5, 0.7, 0.9])];
    Chart::new("curves", Axis::new("<depth>").range(0.0, 1.0), Axis::new("probability"), series)
}

fn svg(chart: &Chart, viewing: &Viewing) -> String {
    let mut text = String::new();
    let frame = Frame::of(chart, viewing, 600.0);
    let plot = Plot { chart, viewing, frame: &frame, theme: Theme::Light, spotlight: None };
    plot.draw(&mut SVGBackend::with_string(&mut text, (4800, 2500))).unwrap();
    text
}

fn labels(ruler: Ruler, kind: &Ticks) -> Vec<String> {
    ruler.ticks(kind, 100.0).into_iter().map(|tick| tick.label).collect()
}

#[test]
fn ticks_fall_on_round_values() {
    let linear = |low, high| Ruler::linear(low, high, (0.0, 500.0));
    assert_eq!(labels(linear(0.0, 1.0), &Ticks::Linear), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
    assert_eq!(labels(linear(-12.0, 7.0), &Ticks::Linear), ["−10", "−5", "0", "5"]);
    assert_eq!(labels(linear(0.8, 2.2), &Ticks::Whole), ["1", "2"]);
    assert_eq!(labels(linear(-0.5, 1.5), &Ticks::Named(vec!["a".into(), "b".into()])), ["a", "b"]);
    let logarithmic = Ruler { logarithmic: true, ..linear(0.5, 2000.0) };
    assert_eq!(labels(logarithmic, &Ticks::Logarithmic), ["1", "10", "100", "1,000"]);
}

#[test]
fn a_logarithmic_ruler_puts_the_geometric_mean_in_the_middle() {
    let ruler = Ruler { low: 1.0, high: 100.0, ends: (300.0, 100.0), logarithmic: true };
    assert!((ruler.pixel(10.0) - 200.0).abs() < 1e-9 && (ruler.value(200.0) - 10.0).abs() < 1e-9);
    assert!(!ruler.can_place(0.0));
}

#[test]
fn fifty_series_differ_in_colour_or_marker() {
    for theme in [Theme::Light, Theme::Dark] {
        let looks: HashSet<_> = (0..50).map(Ink::Series).map(|ink| (theme.colour(ink), Marker::of(ink))).collect();
        assert_eq!(looks.len(), 50);
    }
}

#[test]
fn dashes_carry_on_round_a_corner() {
    let dashes = cut_into_dashes(&[(0.0, 0.0), (8.0, 0.0), (8.0, 4.0)], &[4.0, 2.0]);
    assert_eq!(dashes, [vec![(0.0, 0.0), (4.0, 0.0)], vec![(6.0, 0.0), (8.0, 0.0), (8.0, 2.0)]]);
}

#[test]
fn an_axis_shows_what_tells_its_names_apart() {
    let differences =
        |names: &[&str]| super::names::differences(&names.iter().map(|&name| name.to_owned()).collect::<Vec<_>>());
    assert_eq!(differences(&["pico (revision step500)", "pico (revision step5000)"]), ["…step500", "…step5000"]);
    assert_eq!(differences(&["모델-v1.5-chat", "모델-v1.6-chat"]), ["…v1.5…", "…v1.6…"]);
    assert_eq!(differences(&["llama-7b", "llama-7b-chat"]), ["…7b", "…7b-chat"]);
    assert_eq!(differences(&["gpt2", "distilgpt2"]), ["gpt2", "distilgpt2"]);
}

#[test]
fn long_names_lose_a_shared_ending_only_where_they_stay_distinct() {
    let name = |rate: &str, ending: &str| format!("Meta-Llama-3.1-70B-Instruct-{rate}-{ending}");
    let mut names = vec![name("lr1", "cosine-merged"), name("lr2", "cosine-merged"), "short-cosine-merged".to_owned()];
    let stems = super::names::stems(&names);
    assert_eq!((stems.len(), stems[&names[1]].as_str()), (2, "Meta-Llama-3.1-70B-Instruct-lr2…"));
    names.extend([name("lr1", "linear-unmerged"), name("lr2", "linear-unmerged")]);
    assert!(super::names::stems(&names).is_empty());
}

#[test]
fn a_long_name_keeps_both_ends() {
    assert_eq!(shorten("checkpoint-step-1000", 66.0), "chec…1000");
}

#[test]
fn a_drawing_has_bands_and_titles_and_leaves_out_hidden_series() {
    let all = svg(&two_lines(), &Viewing::default());
    assert_eq!(all.matches("<polygon").count(), 2);
    assert!(all.contains("&lt;depth&gt;") && all.contains("probability") && all.contains("#E69F00"));
    let one = svg(&two_lines(), &Viewing { hidden: vec!["high".into()], ..Viewing::default() });
    assert!(one.contains("#0072B2") && !one.contains("#E69F00"));
}

#[test]
fn a_missing_value_breaks_the_line() {
    let points = [0.1, 0.2, f64::NAN, 0.4, 0.5].into_iter().zip(0..).map(|(y, x)| Point::at(f64::from(x), y));
    let chart = Chart { series: vec![Series::new("", Ink::Series(0), Shape::Line, points)], ..Chart::default() };
    assert_eq!(svg(&chart, &Viewing::default()).matches("stroke=\"#0072B2\"").count(), 2);
}

#[test]
fn the_y_axis_fits_the_bands_in_sight() {
    let viewing = Viewing { hidden: vec!["low".into()], x: Some((0.4, 1.0)), y: None };
    let y = Frame::of(&two_lines(), &viewing, 600.0).y;
    // 0.6 to 1.0, and 4% of that on each side.
    assert!((y.low - 0.584).abs() < 1e-9 && (y.high - 1.016).abs() < 1e-9);
}

#[test]
fn a_readout_lists_the_lines_at_the_nearest_x_and_keys_move_it() {
    let (chart, viewing) = (&two_lines(), &Viewing::default());
    let frame = &Frame::of(chart, viewing, 600.0);
    let sight = Sight { chart, viewing, frame };
    let pick = sight.nearest(frame.spot(0.55, 0.25)).unwrap();
    let readout = sight.read(pick).unwrap();
    assert_eq!(readout.title, "<depth>: 0.500");
    let entries: Vec<_> = readout.entries.iter().map(|entry| (&*entry.name, &*entry.value, entry.picked)).collect();
    assert_eq!(entries, [("high", "0.700 [0.600, 0.800]", false), ("low", "0.200 [0.100, 0.300]", true)]);
    assert_eq!(sight.along(pick, true), Some(Pick { series: 0, point: 2 }));
    assert_eq!(sight.across(pick, true), Some(Pick { series: 1, point: 1 }));
    assert_eq!(sight.across(pick, false), None);
}

#[test]
fn the_table_of_a_chart_has_every_point() {
    let table = values::of_chart(&two_lines());
    let last: Vec<_> = table.rows[5].iter().map(|cell| cell.text.to_string()).collect();
    assert_eq!((table.rows.len(), last), (6, ["high", "1.000", "0.900 [0.800, 1.000]"].map(String::from).to_vec()));
}

#[test]
fn a_heat_map_counts_rows_from_the_top_and_leaves_unknown_cells_blank() {
    let map = HeatMap {
        name: "map".into(),
        x_title: "item".into(),
        y_title: "run".into(),
        value_title: "score".into(),
        columns: vec!["a".into(), "b".into(), "c".into()],
        rows: vec!["top".into(), "bottom".into()],
        values: vec![0.0, 0.5, 1.0, 0.25, f32::NAN, 0.75],
        range: (0.0, 1.0),
        judged: false,
        column_links: Vec::new(),
    };
    let frame = heat::frame(&map, 400.0);
    let place = heat::place_at(&map, &frame, (frame.x.ends.1 - 1.0, frame.y.ends.1 + 1.0)).unwrap();
    assert_eq!((place, heat::value(&map, place)), (Place { row: 0, column: 2 }, Some(1.0)));
    assert_eq!(frame.y_ticks.last().unwrap().label, "top");
    assert_eq!(heat::place_at(&map, &frame, (0.0, 0.0)), None);
    let mut text = String::new();
    heat::draw(&mut SVGBackend::with_string(&mut text, (3200, 1000)), &map, &frame, Theme::Light).unwrap();
    // The background and five cells.
    assert_eq!(text.matches("<rect").count(), 6);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_numbers_can_be_drawn(
        numbers in prop::collection::vec(prop::array::uniform4(prop::num::f64::ANY), 0..4),
        shape in prop::sample::select(vec![Shape::Line, Shape::Dashed, Shape::Dots, Shape::Bars]),
        ticks in prop::sample::select(vec![Ticks::Linear, Ticks::Whole, Ticks::Logarithmic]),
    ) {
        let point = |&[x, y, low, high]: &[f64; 4]| Point { y_ends: Some((low, high)), ..Point::at(x, y) };
        let series = Series::new("", Ink::Plain, shape, numbers.iter().map(point));
        let axis = Axis::new("title").ticks(ticks);
        let chart = Chart { guides: vec![Guide::Diagonal], ..Chart::new("", axis.clone(), axis, vec![series]) };
        prop_assert!(svg(&chart, &Viewing::default()).contains("title"));
    }
}
