//! A small flat table as a Parquet file.

use std::sync::Arc;

use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

use crate::run::secrets::without_keys;

/// A column's type, and how a row gives its value. Any value may be null.
pub enum Values<'a, R> {
    Text(&'a dyn Fn(&R) -> Option<&str>),
    Whole(&'a dyn Fn(&R) -> Option<i64>),
    Number(&'a dyn Fn(&R) -> Option<f64>),
    Flag(&'a dyn Fn(&R) -> Option<bool>),
}

pub fn parquet<R>(rows: &[R], columns: &[(&str, Values<R>)]) -> Result<Vec<u8>> {
    let field = |(name, values): &(&str, Values<R>)| {
        let (physical, logical) = match values {
            Values::Text(_) => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Values::Whole(_) => (Physical::INT64, None),
            Values::Number(_) => (Physical::DOUBLE, None),
            Values::Flag(_) => (Physical::BOOLEAN, None),
        };
        let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
        field.with_repetition(Repetition::OPTIONAL).build().map(Arc::new)
    };
    let schema = Type::group_type_builder("schema").with_fields(columns.iter().map(field).collect::<Result<_>>()?);
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema.build()?), Arc::new(WriterProperties::new()))?;
    let mut group = file.next_row_group()?;
    for (_, values) in columns {
        let Some(column) = group.next_column()? else { break };
        match values {
            Values::Text(of) => {
                write::<ByteArrayType>(column, rows.iter().map(|row| Some(ByteArray::from(&*without_keys(of(row)?)))))
            }
            Values::Whole(of) => write::<Int64Type>(column, rows.iter().map(of)),
            Values::Number(of) => write::<DoubleType>(column, rows.iter().map(of)),
            Values::Flag(of) => write::<BoolType>(column, rows.iter().map(of)),
        }?;
    }
    group.close()?;
    file.into_inner()
}

fn write<T: DataType>(mut column: SerializedColumnWriter, values: impl Iterator<Item = Option<T::T>>) -> Result<()> {
    let mut levels = Vec::new();
    let present: Vec<T::T> = values.inspect(|value| levels.push(i16::from(value.is_some()))).flatten().collect();
    column.typed::<T>().write_batch(&present, Some(&levels), None)?;
    column.close()
}
