use std::io::{Cursor, Write};

use serde_json::json;

use super::*;

const RUN: &str = "evalmetry/models/numeric-target/distilgpt2";

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn container(name: &str) -> Vec<u8> {
    fs::read(fixture("containers").join(name)).unwrap()
}

#[test]
fn a_run_is_the_same_in_every_container() {
    let scratch = Scratch::new();
    let without_path = |mut report: Value| {
        report["groups"][0]["runs"][0]["path"].take();
        report
    };
    let expected = without_path(report(&[fixture(RUN)], ""));
    assert!(!list(&expected["groups"][0]["runs"][0]["curves"]).is_empty());
    let tar = fs::read(unpacked(&scratch, &fixture("containers/gnu.tar.gz"), "run.tar")).unwrap();
    let (first, second) = tar.split_at(5_000);
    let (deflated, clutter) = (container("python-deflate.zip"), b"\0\x05\x16\x07".as_slice());
    let made = [
        ("run.tar", tar.clone()),
        ("RUN.TGZ", container("gnu.tar.gz")),
        ("two-streams.tar.gz", [gzip(first), gzip(second)].concat()),
        ("unpacked-by-the-browser.tar.gz", tar.clone()),
        ("artifact", deflated.clone()),
        ("download.bin", container("gnu.tar.gz")),
        ("tar-in.zip", zip(&[("run.tar.gz", &container("gnu.tar.gz"))])),
        (
            "zip-in.zip",
            zip(&[
                ("a/run.zip", &deflated),
                ("__MACOSX/a/._run.zip", clutter),
                ("a/._results.json", clutter),
                (".DS_Store", clutter),
            ]),
        ),
    ];
    let others = ["python-deflate.zip", "python-zstd-frames.zip", "zip64.zip", "gnu.tar.gz", "pax.tar.zst"];
    for (name, bytes) in made.into_iter().chain(others.map(|name| (name, container(name)))) {
        assert_eq!(without_path(report(&[scratch.write(name, bytes)], "")), expected, "{name}");
    }
}

#[test]
fn a_hard_link_in_a_tar_has_the_bytes_of_its_target() {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, table) in [("a.csv", "item,score\nq1,1\nq2,0\n"), ("b.csv", "item,score\nq1,1\nq2,1\n")] {
        let mut header = tar::Header::new_gnu();
        header.set_size(table.len() as u64);
        archive.append_data(&mut header, name, table.as_bytes()).unwrap();
    }
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(tar::EntryType::Link);
    header.set_size(0);
    archive.append_link(&mut header, "c.csv", "./a.csv").unwrap();
    let scratch = Scratch::new();
    let path = scratch.write("runs.tar", archive.into_inner().unwrap());
    let report = report(&[path], "");
    let score = |name: &str| &with(&report["groups"][0]["runs"], "name", name)["score"];
    assert_eq!(["a", "b", "c"].map(score), [0.5, 1.0, 0.5]);
}

#[test]
fn a_workbook_stays_a_file() {
    let scratch = Scratch::new();
    let report = report(&[scratch.write("book.xlsx", container("python-deflate.zip"))], "");
    assert_eq!((&report["groups"], &report["problems"][0]["path"]), (&json!([]), &json!("book.xlsx")));
}

#[test]
fn a_bad_archive_is_named_with_its_cause_and_costs_nothing_else() {
    let scratch = Scratch::new();
    let pointer = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n".to_vec();
    let half = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let tar = fs::read(unpacked(&scratch, &fixture("containers/gnu.tar.gz"), "run.tar")).unwrap();
    // Frames of 1 MiB of zeros: a terabyte would take as long to refuse as these 4 GiB.
    let bomb = zstd::encode_all(&vec![0; 1 << 20][..], 3).unwrap().repeat(4 << 10);
    let mut overstated = zip(&[("big.json", b"{}")]);
    let entry = memchr::memmem::find(&overstated, b"PK\x01\x02").unwrap();
    overstated[entry + 24..entry + 28].copy_from_slice(&3_000_000_000_u32.to_le_bytes());
    let modest = zstd::encode_all(&vec![0; 1 << 20][..], 3).unwrap().repeat(40);
    let cases = [
        ("encrypted.zip", container("encrypted.zip"), "is encrypted"),
        ("cut.zip", half(container("zip64.zip")), "not a whole zip archive"),
        ("cut.tar.gz", half(container("gnu.tar.gz")), "not a whole compressed file"),
        ("cut.tar", tar[..tar.len() / 2 + 1].to_vec(), "not a whole tar archive"),
        ("deep.zip", (0..5).fold(Vec::new(), |inner, _| zip(&[("deep.zip", &inner)])), "4 deep at most"),
        ("bomb.json.zst", bomb, "past the limit"),
        ("overstated.zip", overstated, "past the limit"),
        ("many.zip", zip(&[("a.zst", &modest), ("b.zst", &modest)]), "past the limit"),
        ("empty.eval", Vec::new(), "It is empty"),
        ("log.eval", pointer.clone(), "Git LFS pointer"),
        ("run.tar.gz", pointer.clone(), "Git LFS pointer"),
        ("results.json", pointer, "Git LFS pointer"),
    ];
    for (name, bytes, _) in &cases {
        scratch.write(&format!("drop/{name}"), bytes);
    }
    let report = report(&[scratch.path("drop"), fixture("promptfoo/echo")], "");
    assert_eq!(report["groups"][0]["items"], 5);
    for (name, _, cause) in cases {
        let is_its = |problem: &&Value| problem["path"].as_str().unwrap().split('/').nth(1) == Some(name);
        assert_mentions(&list(&report["problems"]).iter().filter(is_its).join(" "), cause);
    }
}
