//! Property tests: a valid table gives the same values however it is saved, a row's prediction depends on
//! that row alone, and no damage makes a reader panic.

use perceptui::dataset::{DataSpec, Dataset};
use perceptui::progress::Progress;
use perceptui::read::Source;
use perceptui::store::ModelFile;
use perceptui::{Model, TrainOptions, pipeline};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::{Config, RngSeed};

use crate::files::gzipped;
use crate::home::{Home, PENGUINS};

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

fn load(home: &Home, name: &str, label: Option<&str>) -> perceptui::Result<Dataset> {
    let mut spec = DataSpec::of(Source::Path(home.path(name)));
    spec.columns.label = label.map(String::from);
    pipeline::load(&spec, &Progress::default())
}

/// What loads can be trained on, and what does not is refused as bad input, by its name.
fn is_sound(loaded: perceptui::Result<Dataset>, name: &str) -> bool {
    loaded.map_or_else(
        |cause| cause.is_bad_input() && cause.to_string().contains(name),
        |data| {
            !data.train.is_empty()
                && data.train.iter().flat_map(|&sample| data.samples.inputs(sample)).all(f32::is_finite)
        },
    )
}

fn damaged(bytes: &[u8], changes: &[(Index, u8)]) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    for (place, byte) in changes {
        *place.get_mut(&mut bytes) = *byte;
    }
    bytes
}

#[derive(Clone, Debug)]
struct Row {
    hundredths: i32,
    count: Option<u16>,
    word: &'static str,
    day: u32,
}

/// Among the words are some that look like a footer, a comment or a column's name.
const WORDS: &[&str] =
    &["red", "café", "total", "average", "#1", "a, b; c", "5\" disk", "two\nlines", "price", ""];

fn rows() -> impl Strategy<Value = Vec<Row>> {
    let row = (-99_999..999_999, proptest::option::weighted(0.8, 0..500_u16), select(WORDS), 1..=365_u32);
    vec(row.prop_map(|(hundredths, count, word, day)| Row { hundredths, count, word, day }), 40..70)
}

#[derive(Clone, Debug)]
struct Saving {
    separator: u8,
    /// Windows line ends, quotes round every cell, and capital letters in the header.
    habits: [bool; 3],
    /// UTF-8, the same with its mark, UTF-16, or gzip.
    bytes: u8,
    columns: Vec<usize>,
}

fn saving() -> impl Strategy<Value = Saving> {
    (select(&b",;\t|"[..]), any::<[bool; 3]>(), 0..4_u8, Just(vec![0, 1, 2, 3, 4]).prop_shuffle())
        .prop_map(|(separator, habits, bytes, columns)| Saving { separator, habits, bytes, columns })
}

fn saved<'a>(
    rows: impl IntoIterator<Item = &'a Row>,
    Saving { separator, habits, bytes, columns }: &Saving,
) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .delimiter(*separator)
        .terminator(if habits[0] { csv::Terminator::CRLF } else { csv::Terminator::Any(b'\n') })
        .quote_style(if habits[1] { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary })
        .from_writer(Vec::new());
    let header = ["price", "count", "word", "day", "label"]
        .map(|name| if habits[2] { name.to_uppercase() } else { name.into() });
    let cells = |row: &Row| {
        let (price, day) = (
            format!("{:.2}", f64::from(row.hundredths) / 100.0),
            chrono::NaiveDate::from_yo_opt(2023, row.day).unwrap(),
        );
        let (count, label) =
            (row.count.map(|count| count.to_string()), ["low", "high"][row.day as usize % 2]);
        [price, count.unwrap_or_default(), row.word.into(), day.to_string(), label.into()]
    };
    for record in [header].into_iter().chain(rows.into_iter().map(cells)) {
        writer.write_record(columns.iter().map(|&column| &record[column])).unwrap();
    }
    let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    match bytes {
        0 => text.into(),
        1 => format!("\u{feff}{text}").into(),
        2 => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => gzipped(text.as_bytes()),
    }
}

const PIECES: &[&str] = &[
    ",",
    ",",
    ",",
    "\n",
    "\n",
    "\r",
    ";",
    "\t",
    " ",
    "\"",
    "1",
    "2",
    "0",
    ".",
    "-",
    "e9",
    "a",
    "b",
    "label",
    "NA",
    "é",
    "\u{feff}",
    "#",
    "Total",
    "sep=",
    "1e99",
    "<",
    "2024-01-02",
];

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn a_table_gives_its_own_values_however_it_is_saved(rows in rows(), saving in saving()) {
        let data = load(Home::new().write("t.csv", saved(&rows, &saving)), "t.csv", None).unwrap();
        prop_assert_eq!(data.samples.count(), rows.len());
        for (row, sample) in rows.iter().zip(0..) {
            let (table, place) = data.samples.table_row(sample).unwrap();
            let number = |name| table.number(place, table.column(name).unwrap());
            prop_assert_eq!((number("price"), number("count")), (Some(f64::from(row.hundredths) / 100.0), row.count.map(f64::from)));
            prop_assert_eq!(table.text(place, table.column("word").unwrap()), row.word);
            prop_assert_eq!(data.targets.exact(data.targets.get(sample).unwrap()), ["low", "high"][row.day as usize % 2]);
        }
    }

    #[test]
    fn a_prediction_depends_on_its_row_alone(
        rows in rows(),
        chosen in subsequence((0..40).collect::<Vec<usize>>(), 1..12).prop_shuffle(),
        savings in [saving(), saving()],
    ) {
        let home = Home::new();
        home.write("t.csv", saved(&rows, &savings[0])).write("some.csv", saved(chosen.iter().map(|&row| &rows[row]), &savings[1]));
        perceptui::train(home.path("t.csv"), &TrainOptions::default()).unwrap().model.save(home.path("model")).unwrap();
        let model = Model::load(home.path("model")).unwrap();
        let [whole, some] = ["t.csv", "some.csv"].map(|name| model.predict(home.path(name)).unwrap());
        prop_assert_eq!(whole.len(), rows.len());
        prop_assert_eq!(some.iter().map(|each| &each.answer).collect::<Vec<_>>(), chosen.iter().map(|&row| &whole[row].answer).collect::<Vec<_>>());
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn any_text_is_a_table_or_an_error(pieces in vec(select(PIECES), 0..90), label in select(&[None, Some("1"), Some("2")][..])) {
        prop_assert!(is_sound(load(Home::new().write("t.csv", pieces.concat()), "t.csv", label), "t.csv"));
    }

    #[test]
    fn a_damaged_table_is_read_or_refused(changes in vec((any::<Index>(), select(&b",\n\r\" x9.\0\xff"[..])), 1..6)) {
        prop_assert!(is_sound(load(Home::new().write("t.csv", damaged(&PENGUINS.as_bytes()[..600], &changes)), "t.csv", Some("sex")), "t.csv"));
    }

    #[test]
    fn damaged_idx_files_are_read_or_refused(changes in vec((any::<Index>(), any::<u8>()), 0..3), cut in 0..4_usize, which in any::<bool>()) {
        let images = [&[0, 0, 8, 3, 0, 0, 0, 4, 0, 0, 0, 1, 0, 0, 0, 2][..], b"abcdefgh"].concat();
        let mut files = [images, [0, 0, 8, 1, 0, 0, 0, 4, 0, 1, 0, 1].to_vec()];
        let file = &mut files[usize::from(which)];
        *file = damaged(&file[..file.len() - cut / 3], &changes);
        let loaded = load(Home::new().write("idx/images-idx3-ubyte", &files[0]).write("idx/labels-idx1-ubyte", &files[1]), "idx", None);
        prop_assert!(loaded.is_ok() || !changes.is_empty() || cut == 3);
        prop_assert!(is_sound(loaded, "idx"));
    }

    #[test]
    fn a_damaged_model_of_version_1_works_or_is_refused(changes in vec((any::<Index>(), select(&b"0129-e\"[],\xff"[..])), 1..3)) {
        let home = Home::new();
        home.write("model", damaged(include_bytes!("../fixtures/model-v1.safetensors"), &changes)).write("p.csv", PENGUINS);
        match ModelFile::read(&home.path("model")).and_then(|_| Model::load(home.path("model"))?.predict(home.path("p.csv"))) {
            Ok(predictions) => prop_assert_eq!(predictions.len(), 344),
            Err(cause) => prop_assert!(cause.is_bad_input()),
        }
    }
}
