//! The data of a picture as a table.

use super::frame::{Frame, Viewing};
use super::heat::{self, Place};
use super::readout::with_ends;
use crate::report::chart::{Chart, HeatMap, Height};
use crate::report::number;
use crate::report::table::{Cell, Column, Table};
use crate::report::text::{dotted, muted, plain};

/// A row for each point.
pub fn of_chart(chart: &Chart) -> Table {
    // Only the ranges matter here: they set the number of decimals.
    let frame = Frame::of(chart, &Viewing::default(), 800.0);
    let points = || chart.series.iter().flat_map(|series| series.points.iter().map(move |point| (series, point)));
    let wanted = [
        points().any(|(series, _)| !series.name.is_empty()),
        true,
        chart.height != Height::Strip,
        points().any(|(_, point)| !point.note.is_empty()),
    ];
    let columns = [
        Column::words("Series"),
        Column::numbers(&*chart.x.title),
        Column::numbers(&*chart.y.title),
        Column::words("Note"),
    ];
    let rows = points().filter(|(_, point)| point.x.is_finite() && point.y.is_finite()).map(|(series, point)| {
        let mut x = plain(with_ends(&frame.x, &chart.x, point.x, point.x_ends));
        x.0.iter_mut().for_each(|span| span.link.clone_from(&point.link));
        let y = with_ends(&frame.y, &chart.y, point.y, point.y_ends);
        let name = dotted(&*series.name, series.ink);
        keep([name.into(), Cell::number(point.x, x), Cell::number(point.y, y), point.note.as_str().into()], wanted)
    });
    Table::new(&*chart.name, keep(columns, wanted), rows)
}

/// Turned on its side, since a heat map may have thousands of columns but has few rows.
pub fn of_heat_map(map: &HeatMap) -> Table {
    let titles = map.rows.iter().map(|name| Column::numbers(name.as_str()));
    let rows = map.columns.iter().enumerate().map(|(column, name)| {
        let mut name = plain(name);
        name.0.iter_mut().for_each(|span| span.link = map.column_links.get(column).cloned());
        let values = (0..map.rows.len()).map(|row| match heat::value(map, Place { row, column }) {
            Some(value) => Cell::number(value, number::brief(value)),
            None => muted("–").into(),
        });
        [name.into()].into_iter().chain(values).collect()
    });
    Table::new(&*map.name, [Column::words(&*map.x_title)].into_iter().chain(titles).collect(), rows)
}

fn keep<T>(all: [T; 4], wanted: [bool; 4]) -> Vec<T> {
    all.into_iter().zip(wanted).filter_map(|(one, wanted)| wanted.then_some(one)).collect()
}
