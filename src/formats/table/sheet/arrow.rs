//! Arrow files (Feather 2) and streams, one record batch at a time.

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Decimal128Type, Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type,
    UInt16Type, UInt32Type, UInt64Type,
};
use arrow_array::{Array, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, Fields};

use super::{Kind, Place, Sheet, Visit};
use crate::files::cells::{Cell, Cells};
use crate::files::{Damage, Result, Source};

fn broken(error: ArrowError) -> Damage {
    Damage(format!("It is not a whole Arrow file ({error}). Copy it again from its source."))
}

fn batches<'a>(source: &Source<'a>) -> Result<Box<dyn RecordBatchReader + 'a>> {
    Ok(if source.bytes(0..source.file.size.min(6))? == b"ARROW1" {
        Box::new(FileReader::try_new(source.random_access()?, None).map_err(broken)?)
    } else {
        Box::new(StreamReader::try_new(source.stream()?, None).map_err(broken)?)
    })
}

pub fn open(source: &Source) -> Result<Sheet> {
    Ok(Sheet::new(Kind::Arrow, names(batches(source)?.schema().fields(), "").into_iter()))
}

/// A struct's fields are columns of their own.
fn names(fields: &Fields, prefix: &str) -> Vec<String> {
    let flattened = fields.iter().flat_map(|field| match field.data_type() {
        DataType::Struct(inner) => names(inner, &format!("{prefix}{}.", field.name())),
        _ => vec![format!("{prefix}{}", field.name())],
    });
    flattened.collect()
}

pub fn scan(source: &Source, from: u64, visit: Visit) -> Result<()> {
    let (mut cells, mut first) = (Cells::default(), 0);
    for batch in batches(source)? {
        let batch = batch.map_err(broken)?;
        let end = first + batch.num_rows() as u64;
        for position in from.max(first)..end {
            cells.clear();
            batch.columns().iter().for_each(|column| push(column, Some((position - first) as usize), &mut cells));
            if !visit(Place::of_row(position), &cells)? {
                return Ok(());
            }
        }
        first = end;
    }
    Ok(())
}

/// No row stands for a null further out.
fn push(array: &dyn Array, row: Option<usize>, cells: &mut Cells) {
    let row = row.filter(|&row| row < array.len() && array.is_valid(row));
    match (array.data_type(), row) {
        (DataType::Struct(_), _) => array.as_struct().columns().iter().for_each(|inner| push(inner, row, cells)),
        (DataType::Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            let key = row.and_then(|row| whole(dictionary.keys(), row)).map(|key| key as usize);
            push(dictionary.values(), key, cells);
        }
        (_, None) => cells.push(Cell::EMPTY),
        (DataType::Boolean, Some(row)) => cells.push_bool(array.as_boolean().value(row)),
        (DataType::Utf8, Some(row)) => cells.push(Cell::Text(array.as_string::<i32>().value(row))),
        (DataType::LargeUtf8, Some(row)) => cells.push(Cell::Text(array.as_string::<i64>().value(row))),
        (DataType::Utf8View, Some(row)) => cells.push(Cell::Text(array.as_string_view().value(row))),
        (DataType::Float16, Some(row)) => {
            cells.push(Cell::Number(array.as_primitive::<Float16Type>().value(row).into()))
        }
        (DataType::Float32, Some(row)) => {
            cells.push(Cell::Number(array.as_primitive::<Float32Type>().value(row).into()))
        }
        (DataType::Float64, Some(row)) => cells.push(Cell::Number(array.as_primitive::<Float64Type>().value(row))),
        (&DataType::Decimal128(_, scale), Some(row)) => {
            cells.push_decimal(array.as_primitive::<Decimal128Type>().value(row), scale.into());
        }
        (_, Some(row)) => match whole(array, row) {
            Some(whole) => cells.push_whole(whole),
            None => cells.push(Cell::EMPTY),
        },
    }
}

fn whole(array: &dyn Array, row: usize) -> Option<i128> {
    Some(match array.data_type() {
        DataType::Int8 => array.as_primitive::<Int8Type>().value(row).into(),
        DataType::Int16 => array.as_primitive::<Int16Type>().value(row).into(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(row).into(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(row).into(),
        DataType::UInt8 => array.as_primitive::<UInt8Type>().value(row).into(),
        DataType::UInt16 => array.as_primitive::<UInt16Type>().value(row).into(),
        DataType::UInt32 => array.as_primitive::<UInt32Type>().value(row).into(),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().value(row).into(),
        _ => return None,
    })
}
