//! abreast's own reader of Parquet columns, against what the `parquet` crate was given to write.

use std::io::{self, Read};
use std::sync::Arc;

use abreast::files::parquet::Parquet;
use abreast::files::{BlobId, Dropped, Source, Store, Tree};
use itertools::iproduct;
use parquet::basic::{Compression, Encoding};
use parquet::data_type::DoubleType;
use parquet::file::properties::{WriterProperties, WriterVersion};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::parser::parse_message_type;

struct OneFile(Vec<u8>);

impl Store for OneFile {
    fn read_at(&self, _: BlobId, offset: u64, into: &mut [u8]) -> io::Result<()> {
        (&self.0[offset as usize..]).read_exact(into)
    }

    fn keep(&self, _: &mut dyn Read) -> io::Result<(BlobId, u64)> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

fn written(values: &[Option<f64>], properties: WriterProperties) -> OneFile {
    let schema = parse_message_type("message table { optional double value; }").unwrap();
    let mut file = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Arc::new(properties)).unwrap();
    let mut group = file.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    let levels = Vec::from_iter(values.iter().map(|value| i16::from(value.is_some())));
    let present = Vec::from_iter(values.iter().flatten().copied());
    column.typed::<DoubleType>().write_batch(&present, Some(&levels), None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    OneFile(file.into_inner().unwrap())
}

#[test]
fn any_rows_read_as_they_were_written_in_every_version_packing_and_encoding() {
    // Scattered nulls, a long repeat, and whole pages of nulls.
    let value = |row: u32| match row {
        1000..1500 => Some(7.0),
        2000..2700 => None,
        _ => (row % 37 != 5).then(|| f64::from(row * row % 1013) / 4.0),
    };
    let values = Vec::from_iter((0..3000).map(value));
    let versions = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0];
    let packings = [Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::ZSTD(Default::default())];
    for (version, packing, coded) in iproduct!(versions, packings, [true, false]) {
        let properties = WriterProperties::builder().set_writer_version(version).set_compression(packing);
        let properties = properties.set_dictionary_enabled(coded).set_encoding(Encoding::PLAIN);
        let store = written(&values, properties.set_write_batch_size(250).set_data_page_row_count_limit(250).build());
        let mut tree = Tree::default();
        tree.add(&store, vec![Dropped { path: "a.parquet".to_owned(), size: store.0.len() as u64, blob: BlobId(0) }]);
        let file = Parquet::open(Source::new(&store, tree.at("a.parquet").unwrap())).unwrap();
        let column = file.column(0, "value").unwrap();
        for rows in [Vec::from_iter(0..3000), Vec::from_iter((1400..3000).step_by(19)), vec![2999], vec![]] {
            let read = column.numbers_at(&rows).into_iter().map(|read| (!read.is_nan()).then_some(f64::from(read)));
            let expected = rows.iter().map(|&row| value(row));
            assert_eq!(Vec::from_iter(read), Vec::from_iter(expected), "{version:?} {packing} {coded}");
        }
    }
}
