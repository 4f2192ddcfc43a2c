//! Tables in other formats and encodings, and cells that are not plain numbers.

use std::io::Write;
use std::sync::Arc;

use parquet::data_type::{ByteArray, ByteArrayType, DoubleType};
use rand::RngExt;
use serde_json::json;

use crate::home::{Home, Ran};

fn fruit() -> impl Iterator<Item = (f64, f64, &'static str)> + Clone {
    (0..40_u32).map(|row| {
        (f64::from(row * 7 % 40) / 4.0, f64::from(row % 2 * 50 + row), ["pear", "plum"][row as usize % 2])
    })
}

fn lines(header: &str, row: impl Fn(f64, f64, &str) -> String) -> String {
    fruit().fold(header.to_owned(), |text, (size, mass, kind)| text + &row(size, mass, kind) + "\n")
}

fn workbook() -> Vec<u8> {
    let mut book = rust_xlsxwriter::Workbook::new();
    book.add_worksheet().set_name("About").unwrap().write(0, 0, "Fruit of 2024").unwrap();
    let sheet =
        book.add_worksheet().set_name("Fruit").unwrap().write_row(0, 0, ["size", "mass", "label"]).unwrap();
    for ((size, mass, kind), row) in fruit().zip(1..) {
        sheet.write_row(row, 0, [size, mass]).unwrap().write(row, 2, kind).unwrap();
    }
    book.save_to_buffer().unwrap()
}

fn parquet() -> Vec<u8> {
    let columns =
        "message fruit { required double size; required double mass; required binary label (UTF8); }";
    let schema = Arc::new(parquet::schema::parser::parse_message_type(columns).unwrap());
    let mut file =
        parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema, Arc::default()).unwrap();
    let mut group = file.next_row_group().unwrap();
    for values in [fruit().map(|row| row.0).collect::<Vec<_>>(), fruit().map(|row| row.1).collect()] {
        let mut column = group.next_column().unwrap().unwrap();
        column.typed::<DoubleType>().write_batch(&values, None, None).unwrap();
        column.close().unwrap();
    }
    let (mut column, kinds) =
        (group.next_column().unwrap().unwrap(), fruit().map(|row| ByteArray::from(row.2)));
    column.typed::<ByteArrayType>().write_batch(&kinds.collect::<Vec<_>>(), None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    file.into_inner().unwrap()
}

pub fn zipped(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_format_gives_the_same_model_and_predictions() {
    let home = Home::new();
    let with = |header: &str, separator: &str| {
        lines(header, |size, mass, kind| format!("{size}{separator}{mass}{separator}{kind}")).into_bytes()
    };
    let (csv, arff) = (
        with("size,mass,label\n", ","),
        "@relation fruit\n@attribute size numeric\n@attribute 'mass' real\n@attribute label {pear,plum}\n@data\n",
    );
    let files = [
        ("t.xlsx", workbook()),
        ("t.parquet", parquet()),
        ("t.csv.gz", gzipped(&csv)),
        ("t.zip", zipped([("fruit/t.csv".to_owned(), csv.clone())])),
        (
            "t.jsonl",
            lines("", |size, mass, kind| json!({"size": size, "mass": mass, "label": kind}).to_string())
                .into_bytes(),
        ),
        ("t.arff", with(arff, ",")),
        ("comments.arff", with(&format!("% Fruit, weighed\n%\n{arff}"), ", ")),
        ("orange.tab", with("size\tmass\tlabel\nc\tc\td\n\t\tclass\n", "\t")),
        ("doubled.txt", with("size\tmass\tlabel\n", "\t\t")),
        ("numpy.txt", with("# size mass label\n", " ")),
        ("numpy.csv", with("# size,mass,label\n", ",")),
    ];
    home.write("t.csv", &csv).run("train t.csv --out clean");
    let predictions = home.run("predict clean t.csv").column(2);
    for (name, bytes) in files {
        home.write(name, bytes)
            .run(&format!("train {name} --out model"))
            .says(&["40 rows, label \"label\"", "pear (20), plum (20)"]);
        assert!(home.weights("model") == home.weights("clean"), "{name}");
        assert_eq!(home.run(&format!("predict clean {name}")).column(2), predictions, "{name}");
    }
    home.run("train t.xlsx --sheet fruit").says(&["sheet \"Fruit\""]);
    home.refuses("train t.xlsx --sheet Nuts", &["About", "Fruit", "--sheet"]);
}

#[test]
fn a_header_of_numbers_is_a_header_and_flags_overrule_the_guesses() {
    let (home, body) = (
        Home::new(),
        lines("", |size, mass, kind| format!("{size:.2},{mass:.1},{}", u8::from(kind == "pear"))),
    );
    home.write("t.csv", format!("0,1,2\n{body}")).run("train t.csv").says(&["40 rows", "2 classes"]);
    home.write("t.csv", format!("1,2,3\n4,5,6\n{body}"));
    home.run("train t.csv --skip-rows 2 --names size,mass,ripe --label ripe")
        .says(&["40 rows, label \"ripe\""]);
    home.refuses("train t.csv --names a,b", &["3 columns", "--names"]);
}

#[test]
fn windows_and_korean_text_keeps_its_names() {
    let home = Home::new();
    let cases = [
        (encoding_rs::WINDOWS_1252, "temp °C", ["pera añeja", "melocotón"], "windows-1252"),
        (encoding_rs::EUC_KR, "무게", ["배", "자두"], "EUC-KR"),
        (encoding_rs::SHIFT_JIS, "重さ", ["なし", "すもも"], "Shift_JIS"),
        (encoding_rs::UTF_8, "size \u{fffd}", ["a\u{fffd}", "b"], "40 rows"),
    ];
    for (encoding, name, classes, note) in cases {
        let text = lines(&format!("{name},mass,label\n"), |size, mass, kind| {
            format!("{size},{mass},{}", classes[usize::from(kind == "plum")])
        });
        home.write("t.csv", encoding.encode(&text).0)
            .run(&format!("train t.csv --ignore '{name}'"))
            .says(&[classes[0], classes[1], note]);
    }
    let text = lines("size,mass,label\n", |size, mass, kind| format!("{size},{mass},{kind}é"));
    home.write("t.csv", encoding_rs::MACINTOSH.encode(&text).0)
        .run("train t.csv --encoding macintosh")
        .says(&["pearé"]);
}

#[test]
fn other_formats_and_doubtful_numbers_are_refused_by_name() {
    let home = Home::new();
    home.write("t.txt", "+1 1:0.5 3:2\n-1 2:1.5\n+1 1:0.25 2:4 3:1\n").refuses("train t.txt", &["LIBSVM"]);
    home.write("t.db", b"SQLite format 3\0\x10\0\x01\x01").refuses("train t.db", &["sqlite"]);
    home.table("t.tsv", "people\tlabel", 40, |row, _| {
        format!("{}\t{}", ["574", "2.765", "81", "13.040"][row % 4], row % 2)
    });
    home.refuses("train t.tsv", &["line 3", "--decimal"]);
    let header = (0..40).map(|column| format!("q{column},")).collect::<Vec<_>>().concat() + "Churn";
    home.table("t.csv", &header, 40, |_, random| {
        (0..41).map(|_| ["no", "yes"][random.random_range(0..2)]).collect::<Vec<_>>().join(",")
    });
    home.refuses("train t.csv", &["--label", "Churn (2 values)"]);
}

#[test]
fn a_limit_is_a_number_and_a_missing_cell_is_information() {
    let home = Home::new();
    let accuracy = |header: &str, cell: fn(usize, f32) -> String| {
        home.table("t.csv", header, 400, |row, random| {
            format!("{:.3},{},{}", random.random::<f32>(), cell(row, random.random()), row % 2)
        });
        home.run("train t.csv --json --out model").figure("test_accuracy")
    };
    assert!(accuracy("noise,region,label", |row, _| ["NA", "EU", "NA", "APAC"][row % 4].into()) > 0.99);
    assert!(
        accuracy("noise,debt,label", |row, value| if row % 2 == 0 {
            "-".into()
        } else {
            format!("{value:.3}")
        }) > 0.99
    );
    assert!(
        accuracy("noise,crp,label", |row, value| if row % 4 == 0 {
            "<5".into()
        } else {
            format!("{:.1}", 5.0 + 4.0 * value + 30.0 * (row % 2) as f32)
        }) > 0.99
    );
    assert_eq!(
        home.write("new.csv", "noise,crp\n0.5,<5\n0.5,>30\n").run("predict model new.csv").column(1),
        ["0", "1"]
    );
}

#[test]
fn classes_that_differ_in_case_stay_apart_unless_they_are_slips() {
    let home = Home::new();
    let cases: [(&[&str], usize); 3] =
        [(&["AA", "Aa", "aa"], 3), (&["Yes", "yes", "YES", "No"], 2), (&["Y", "y", "N"], 2)];
    for (labels, classes) in cases {
        home.table("t.csv", "x,label", 120, |row, _| format!("{row}.5,{}", labels[row % labels.len()]));
        assert_eq!(
            home.run("train t.csv --json").json()["classes"].as_array().unwrap().len(),
            classes,
            "{labels:?}"
        );
    }
}

#[test]
fn the_order_of_day_and_month_is_settled_by_the_column_or_asked_for_and_is_stored() {
    let home = Home::new();
    let table = |days: usize| {
        home.table("t.csv", "when,label", 240, move |row, _| {
            format!("{:02}/{:02}/2024,{}", row * 5 % days + 1, row / 7 % 12 + 1, u8::from(row / 7 % 12 < 6))
        })
    };
    table(12).refuses("train t.csv", &["t.csv, line", "--date-order"]);
    home.run("train t.csv --date-order day").says(&["the dates of when"]);
    table(28).run("train t.csv --time none --out model");
    assert_eq!(
        home.write("new.csv", "when\n11/02/2024\n02/11/2024\n2024-02-11\n")
            .run("predict model new.csv")
            .column(1),
        ["1", "0", "1"]
    );
}

#[test]
fn under_a_memory_limit_it_trains_or_refuses_and_never_aborts() {
    let home = Home::new();
    home.table("long.csv", "id,name,x,label", 300_000, |row, _| {
        format!("{row},person number {row},{},{}", row % 97, row % 2)
    });
    home.table("wide.csv", "", 20, |row, random| {
        (0..50_000).map(|_| format!("{},", random.random_range(10..99))).collect::<Vec<_>>().concat()
            + ["a", "b"][row % 2]
    });
    home.table("cell.csv", "note,x,label", 20, |row, _| {
        format!("{},{row}.5,{}", "long ".repeat(if row == 3 { 4_000_000 } else { 1 }), row % 2)
    });
    home.write("bomb.csv.gz", gzipped(&b"1,2,0\n3,4,1\n".repeat(100_000)).repeat(400));
    for (name, limit) in [
        ("long.csv", 130_000),
        ("long.csv", 450_000),
        ("wide.csv", 200_000),
        ("cell.csv", 150_000),
        ("bomb.csv.gz", 200_000),
    ] {
        let script = format!(
            "ulimit -v {limit}; perceptui train {name} --label {} --iterations 1 --threads 2 --no-save",
            match name {
                "wide.csv" => "50001",
                "bomb.csv.gz" => "3",
                _ => "label",
            }
        );
        let ran = Ran::of(&mut home.shell(&script));
        assert!(
            ran.code == Some(0) || (ran.code == Some(2) && ran.stderr.contains("memory")),
            "{name}: {ran:?}"
        );
    }
}
