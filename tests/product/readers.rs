//! Property tests: no input makes a reader panic, and what is written is read back.

use perceptui::data::table::{Dialect, TableReader};
use perceptui::data::{self, DataSpec, Progress, Source};
use perceptui::store::Model;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::home::{Home, PENGUINS};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Loads, and if that works checks that the result can be trained on.
fn load(home: &Home, name: &str, label: Option<&str>) {
    let spec = DataSpec { label: label.map(str::to_owned), ..DataSpec::of(Source::Path(home.path(name))) };
    if let Ok(data) = data::load(&spec, &Progress::default()) {
        assert!(data.classes.len() >= 2 && !data.train.is_empty());
        assert!(data.train.iter().flat_map(|&sample| data.samples.inputs(sample)).all(f32::is_finite));
    }
}

fn damaged(bytes: &[u8], changes: &[(Index, u8)]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for (place, byte) in changes {
        *place.get_mut(&mut bytes) = *byte;
    }
    bytes
}

const PIECES: &[&str] = &[
    ",", ",", ",", "\n", "\n", "\r", ";", "\t", " ", "\"", "1", "2", "0", ".", "-", "e9", "a", "b", "label",
    "NA", "é", "\u{feff}", "#", "Total", "sep=", "1e99",
];

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_text_is_a_table_or_an_error(pieces in vec(select(PIECES), 0..90), label in select(&[None, Some("1"), Some("2")][..])) {
        load(Home::new().write("t.csv", pieces.concat()), "t.csv", label);
    }

    #[test]
    fn a_damaged_table_is_read_or_refused(changes in vec((any::<Index>(), select(&b",\n\r\" x9.\0\xff"[..])), 1..6)) {
        load(Home::new().write("t.csv", damaged(&PENGUINS.as_bytes()[..600], &changes)), "t.csv", Some("sex"));
    }

    #[test]
    fn cells_come_back_as_a_csv_writer_wrote_them(
        rows in vec(("[a-z][a-z,;\"\n é]{0,6}[a-z]", -1e9..1e9_f64), 3..20),
        separator in select(&b",;\t"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(separator).from_writer(Vec::new());
        writer.write_record(["text", "number"]).unwrap();
        for row in &rows {
            writer.serialize(row).unwrap();
        }
        let text = Box::new(std::io::Cursor::new(writer.into_inner().unwrap()));
        let dialect = Dialect { separator: Some(separator), ..Dialect::default() };
        let table = TableReader::new("t", text, &dialect).unwrap().read_all(&Progress::default()).unwrap();
        let read: Vec<_> = (0..table.rows()).map(|row| (table.text(row, 0).into_owned(), table.number(row, 1).unwrap())).collect();
        prop_assert_eq!(read, rows);
    }

    #[test]
    fn damaged_idx_files_are_read_or_refused(changes in vec((any::<Index>(), any::<u8>()), 0..3), cut in 0..4_usize, which in any::<bool>()) {
        let images = [&[0, 0, 8, 3, 0, 0, 0, 4, 0, 0, 0, 1, 0, 0, 0, 2][..], b"abcdefgh"].concat();
        let labels = [0, 0, 8, 1, 0, 0, 0, 4, 0, 1, 0, 1].to_vec();
        let mut files = [images, labels];
        let file = &mut files[usize::from(which)];
        *file = damaged(&file[..file.len() - cut / 3], &changes);
        load(Home::new().write("idx/images-idx3-ubyte", &files[0]).write("idx/labels-idx1-ubyte", &files[1]), "idx", None);
    }

    #[test]
    fn a_damaged_model_works_or_is_refused(changes in vec((any::<Index>(), select(&b"0129-e\"[],\xff"[..])), 1..3)) {
        let home = Home::new();
        home.write("model", damaged(include_bytes!("../fixtures/model-v1.safetensors"), &changes));
        let spec = DataSpec::of(Source::Builtin(data::Builtin::Penguins));
        if let Ok(model) = Model::read(&home.path("model"))
            && let Ok(data) = data::load_for_model(&spec, model.known(), None, &Progress::default())
        {
            prop_assert_eq!(model.network.predictions(&*data.samples, &data.test).len(), data.test.len());
        }
    }
}
