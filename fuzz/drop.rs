//! Takes its input for a drop of files, through the engine to the JSON report and one view.
//!
//! Each file follows a line `=== PATH`. Checksums would stop nearly every change at the door, so two kinds of file are
//! given bare and packed here: `NAME.body` becomes a saved report, and the files under `NAME.xlsx/` a workbook.
#![no_main]

#[path = "../tests/reports/memory.rs"]
mod memory;

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::rc::Rc;

use abreast::engine::{Engine, Export};
use abreast::formats::saved::MAGIC;
use abreast::report::address::Address;
use memory::Memory;

const MARK: &[u8] = b"\n=== ";

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let store = Rc::new(Memory::default());
    let mut engine = Engine::new(store.clone());
    engine.add(packed(files(input)).iter().map(|(path, bytes)| store.dropped(path, bytes)).collect());
    while store.work(&mut engine) {}

    let address = Address::parse("resamples=100");
    engine.export(&address, Export::Json).unwrap();
    let tabs = engine.screen(&address).tabs;
    if let Some(tab) = tabs.get(crc32fast::hash(input) as usize % tabs.len().max(1)) {
        let address = address.follow(&tab.link);
        engine.screen(&address);
        engine.rows(&address, 0..3);
    }
});

fn files(input: &[u8]) -> BTreeMap<&str, &[u8]> {
    let marks: Vec<usize> = memchr::memmem::find_iter(input, MARK).chain([input.len()]).collect();
    let file = |ends: &[usize]| {
        let part = &input[ends[0] + MARK.len()..ends[1]];
        let line = memchr::memchr(b'\n', part)?;
        Some((str::from_utf8(&part[..line]).ok()?, &part[line + 1..]))
    };
    marks.windows(2).filter_map(file).collect()
}

fn packed(files: BTreeMap<&str, &[u8]>) -> Vec<(String, Vec<u8>)> {
    let (mut packed, mut workbooks) = (Vec::new(), BTreeMap::new());
    for (path, bytes) in files {
        if let Some((book, member)) = path.split_once(".xlsx/") {
            let book = workbooks.entry(book).or_insert_with(|| zip::ZipWriter::new(Cursor::new(Vec::new())));
            let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::STORE);
            if book.start_file(member, stored).is_ok() {
                book.write_all(bytes).unwrap();
            }
        } else if let Some(name) = path.strip_suffix(".body") {
            let body = zstd::bulk::compress(bytes, 1).unwrap();
            let (length, crc) = ((body.len() as u32).to_le_bytes(), crc32fast::hash(&body).to_le_bytes());
            packed.push((format!("{name}.abreast"), [MAGIC, &[1], &length, &crc, &body].concat()));
        } else {
            packed.push((path.to_owned(), bytes.to_vec()));
        }
    }
    let workbooks =
        workbooks.into_iter().map(|(name, book)| (format!("{name}.xlsx"), book.finish().unwrap().into_inner()));
    packed.into_iter().chain(workbooks).collect()
}
