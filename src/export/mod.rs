//! Tables, charts and reports as files. Whatever a user wrote stays text in each of them.

mod csv;
pub mod evalmetry;
pub mod exhibit;
mod latex;
pub mod page;
mod parquet;
mod svg;
#[cfg(test)]
mod tests;
