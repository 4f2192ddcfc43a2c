//! Tables as people save them.

use serde_json::{Value, json};

use crate::home::{Home, PENGUINS, Ran, penguins_with_units};

fn result(ran: &Ran) -> Value {
    let summary = ran.json();
    json!([
        summary["cost"],
        summary["test_accuracy"],
        summary["train_samples"],
        summary["features"],
        summary["classes"]
    ])
}

fn each_line(text: &str, change: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| change(line) + "\n").collect()
}

#[test]
fn every_way_of_saving_gives_the_clean_result() {
    let (header, body) = PENGUINS.split_once('\n').unwrap();
    let quoted = each_line(PENGUINS, |line| format!("\"{}\"", line.replace(',', "\", \"")));
    let utf16: Vec<u8> = format!("\u{feff}{}", PENGUINS.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        PENGUINS.replace('\n', "\r\n"),
        PENGUINS.replace('\n', "\r"),
        PENGUINS.replace(',', ";").replace('.', ","),
        PENGUINS.replace(',', "  "),
        PENGUINS.replace(',', " | "),
        PENGUINS.replace("NA", "#N/A").replace("2007", "2007.0").replace(",3750,", ",\"3,750\","),
        PENGUINS.replacen("Adelie", " ADELIE ", 1).replacen("Biscoe", "biscoe.", 1),
        PENGUINS.trim_end().to_owned(),
        format!("\u{feff}{PENGUINS}\n\n,,,,,,,\n"),
        format!("sep=;\n{}", PENGUINS.replace(',', ";")),
        format!("Penguins of 2009,,,,,,,\n,,,,,,,\nExported,2020,,,,,,\n{PENGUINS}"),
        format!("```csv\n{PENGUINS}```\n"),
        format!(",,Bill,,,,,\n{header}\n,,mm,mm,mm,g,,\n{body}Total,,1,2,3,4,,5\n"),
        PENGUINS.replacen("Gentoo", &format!("{header}\n   \nGentoo"), 1),
        each_line(PENGUINS, |line| format!("{line},")),
        format!("{header},\n{body}"),
        quoted,
    ];
    let home = Home::new();
    let clean = result(
        &home.write("clean.csv", PENGUINS).run("train clean.csv --label species --json --iterations 9"),
    );
    for (index, bytes) in texts.map(String::into_bytes).into_iter().chain([utf16]).enumerate() {
        assert_eq!(
            result(
                &home.write("saved.csv", bytes).run("train saved.csv --label species --json --iterations 9")
            ),
            clean,
            "variant {index}"
        );
    }
    home.write("bare.csv", body);
    assert_eq!(
        result(&Ran::of(&mut home.shell("perceptui train - --label 1 --json --iterations 9 < bare.csv"))),
        clean
    );
}

#[test]
fn a_table_of_many_blocks_keeps_its_rows_and_line_numbers() {
    let row = |row: u32| match row {
        ..60_000 => format!("{},{}.25,plain and rather long,{}\r\n", row % 97, row % 13, row % 2),
        _ => format!("{},{}.25, \"two\r\nlines, 5\"\" wide\",{}\r\n", row % 97, row % 13, row % 2),
    };
    let (home, text) =
        (Home::new(), "a,b,note,label\r\n".to_owned() + &(0..100_000).map(row).collect::<String>());
    let summary = home
        .write("long.csv", &text)
        .run("train long.csv --model logistic --json --iterations 1 --out model")
        .json();
    assert_eq!((&summary["train_samples"], &summary["features"]), (&json!(80_000), &json!(4)));
    assert!(home.run("predict model long.csv").stdout.lines().last().unwrap().starts_with("140000,"));
    home.write("long.csv", text + "1,2,x,0,9\n")
        .refuses("train long.csv", &["long.csv, line 140002", "5 cells"]);
}

#[test]
fn what_cannot_be_read_is_named_with_its_line_and_remedy() {
    let home = Home::new();
    let cases: [(&[u8], &[&str]); 5] = [
        (b"", &["no rows"]),
        (b"x,y,label\n", &["header but no rows"]),
        (b"x,label\n1,a\n2,\"b\n3,a\n", &["line 3", "quote"]),
        (b"x,y,label\n1,2,a\n2,3,b\n3,4,b\n4,5\n", &["line 5", "2 cells"]),
        (b"x,label\n\"1,234\",a\n900,b\n", &["line 2", "--decimal"]),
    ];
    for (bytes, phrases) in cases {
        home.write("bad.csv", bytes).refuses("train bad.csv", &[&["bad.csv"], phrases].concat());
    }
}

#[test]
fn the_label_is_found_or_asked_for_but_never_guessed_among_equals() {
    let home = Home::new();
    let rows = |row: fn(u32) -> String| (0..60).map(row).collect::<String>();
    let classes = |text: String| {
        home.write("t.csv", text).run("train t.csv --json --iterations 1").json()["classes"].clone()
    };
    assert_eq!(
        classes("kind,size\n".to_owned() + &rows(|n| format!("{},{n}.5\n", ["a", "b"][n as usize % 2]))),
        json!(["a", "b"])
    );
    assert_eq!(
        classes("Target,other\n".to_owned() + &rows(|n| format!("{},{}\n", n % 3, n % 2))),
        json!(["0", "1", "2"])
    );
    assert_eq!(classes(rows(|n| format!("{},{n}.5,{}\n", n % 3, 9 + n % 2))), json!(["9", "10"]));
    home.write("t.csv", rows(|n| format!("{},{n}.5,{}\n", n % 2, n % 3)))
        .refuses("train t.csv", &["--label", "1 (2 values), 3 (3 values)"]);
    home.write("p.csv", PENGUINS).refuses("train p.csv", &["species (3 values)", "sex (2 values)"]);
    home.run("train p.csv --label body_mass_g").says(&["the label is an amount"]);
}

#[test]
fn ids_and_names_are_left_out_and_measurements_are_not() {
    let row = |n: u64| {
        let (stray, label) = (
            if n == 7 { "about 9".into() } else { (n % 9).to_string() },
            ["no", "yes", "no", ""][n as usize % 4],
        );
        format!(
            "{},{},person number {n},1,{},{stray},{},{label}\n",
            n + 1,
            9000 + n * n,
            1_700_000_000 + n * 7919 % 1009,
            label.len()
        )
    };
    let home = Home::new();
    home.write(
        "t.csv",
        "n,customer_id,name,same,time,size,leak,label\n".to_owned() + &(0..200).map(row).collect::<String>(),
    );
    let phrases = [
        "n (an id), customer_id (an id), name (names), same (constant)",
        "\"about 9\" in \"size\" on line 9",
        "\"leak\" alone predicts the label",
        "50 rows with no label",
    ];
    let summary = home.run("train t.csv --json").says(&phrases).json();
    assert_eq!((&summary["features"], &summary["skipped"]), (&json!(3), &json!(50)));
    assert_eq!(
        home.run("train t.csv --json --use n --ignore leak,time --categorical same").json()["features"],
        3
    );
}

#[test]
fn the_test_rows_have_no_say_in_the_weights() {
    let home = Home::new();
    home.write("train.csv", PENGUINS).write("one.csv", PENGUINS);
    home.write(
        "other.csv",
        PENGUINS.replace("Dream", "Atlantis").replace(",2007", ",9999").replace(",male", ",NA"),
    );
    for name in ["one", "other"] {
        home.run(&format!("train train.csv --label species --test {name}.csv --iterations 5 --out {name}"));
    }
    assert!(home.weights("one") == home.weights("other"));
}

#[test]
fn timestamps_keep_their_differences_and_groups_stay_together() {
    let home = Home::new();
    let rows = (0..200).map(|n| {
        format!("{}.5,site {},{}\n", 1_700_000_000_u64 + n * 7 % 20, n / 40, u8::from(n * 7 % 20 < 10))
    });
    home.write("t.csv", "time,site,label\n".to_owned() + &rows.collect::<String>());
    let summary = home.run("train t.csv --json --group site --test-share 0.25").json();
    assert_eq!(
        (&summary["test_accuracy"], &summary["test_samples"], &summary["features"]),
        (&json!(1.0), &json!(40), &json!(1))
    );
}

#[test]
fn ticks_count_and_an_index_with_gaps_does_not() {
    let home = Home::new();
    let rows = (0..100).map(|n| format!("{},{},{}.5,{}\n", n * n, ["x", ""][n / 50], n % 7, n / 50));
    home.write("t.csv", ",ticked,size,label\n".to_owned() + &rows.collect::<String>());
    let summary = home.run("train t.csv --json").says(&["column 1 (an id)"]).json();
    assert_eq!((&summary["test_accuracy"], &summary["features"]), (&json!(1.0), &json!(3)));
}

#[test]
fn copied_rows_stay_on_one_side_even_under_new_ids() {
    let noise = |seed: u64| xxhash_rust::xxh3::xxh3_64(&seed.to_le_bytes());
    let row = |id: u64| {
        let cells: Vec<String> =
            (0..60).map(|column| format!("{}.5", noise(id % 50 * 60 + column) % 99)).collect();
        format!("{id},{},{}\n", cells.join(","), id % 2)
    };
    let home = Home::new();
    let ran =
        home.write("t.csv", (0..200).map(|id| row(id + 7000)).collect::<String>()).run("train t.csv --json");
    assert!(ran.json()["test_accuracy"].as_f64().unwrap() < 0.9 && !ran.stderr.contains("leak"));
    ran.says(&["150 duplicates"]);
    home.write("some.csv", (0..9).map(row).collect::<String>())
        .run("train t.csv --test some.csv")
        .says(&["left 9 rows out of the score"]);
}

#[test]
fn a_unit_after_each_number_changes_nothing() {
    let home = Home::new();
    home.write("clean.csv", PENGUINS).write("units.csv", penguins_with_units());
    let train = |name: &str| home.run(&format!("train {name}.csv --label species --json --out {name}"));
    assert_eq!(
        result(&train("units").says(&["read \"body_mass_g\" as numbers in g"])),
        result(&train("clean"))
    );
    assert_eq!(home.run("predict units units.csv").stdout, home.run("predict units clean.csv").stdout);
    home.write("other.csv", penguins_with_units().replacen("3750 g", "3.75 kg", 1))
        .refuses("predict units other.csv", &["line 2", "\"3.75 kg\""]);

    home.write("other.csv", penguins_with_units().replace(" g,", " lb,"))
        .refuses("predict units other.csv", &["is in lb", "numbers in g"]);
    home.refuses("eval clean units.csv", &["is in mm", "bare numbers"]);

    // Among bare numbers a unit may be a different one, and a capital letter makes a code.
    let rows = (0..60).map(|n| {
        format!(
            "{},{}B,{}\n",
            if n == 9 { "2 kg".into() } else { (n * 37 % 61 * 50).to_string() },
            n % 3,
            n % 2
        )
    });
    home.write("t.csv", "mass,seat,label\n".to_owned() + &rows.collect::<String>())
        .run("train t.csv")
        .says(&["\"2 kg\" in \"mass\"", "categories of seat (3)"]);
}

#[test]
fn only_one_unit_throughout_makes_numbers() {
    type Cell = fn(usize) -> String;
    let cases: [(Cell, &str); 8] = [
        (|n| format!("{n}.5 sq ft"), "numbers in sq ft"),
        (|n| format!("{n},5 m2"), "numbers in m2"),
        (|n| format!("{n}°C"), "numbers in °C"),
        (|n| format!("{}.5{}", n % 50, if n % 3 == 0 { " kg" } else { "" }), "numbers in kg"),
        (
            |n| if n % 40 == 0 { "1 g".into() } else { format!("{} mg", 250 << (n % 2)) },
            "categories of v (3)",
        ),
        (|n| format!("{} {}", n % 4, ["mW", "MW"][n / 60]), "categories of v"),
        (|n| format!("{} pm", n % 12 + 1), "categories of v (12)"),
        (|n| format!("{} cc", ["993", "1.617", "1.248"][n % 3]), "--decimal point"),
    ];
    let home = Home::new();
    for (cell, phrase) in cases {
        let rows = (0..120).map(|n| format!("{};{}\n", cell(n), n % 2));
        let text = "v;label\n".to_owned() + &rows.collect::<String>();
        home.write("t.csv", text).try_run("train t.csv --iterations 1").says(&[phrase]);
    }
}

#[test]
fn pictures_that_are_named_after_a_category_make_no_manifest() {
    let home = Home::new();
    home.write("p.csv", PENGUINS).save("Adelie.jpg", &crate::home::photo(true, 0));
    home.run("train p.csv --label species").says(&["344 rows"]);
}

#[test]
fn labels_that_only_look_missing_or_equal_are_classes() {
    let home = Home::new();
    let cases: [(&[&str], &str, &[&str]); 8] = [
        (&["3.8", "3.9", "3.10"], "", &["3.10", "3.8", "3.9"]),
        (&["EU", "NA", "AS"], "", &["AS", "EU", "NA"]),
        (&["yes", "NA", "no"], "", &["no", "yes"]),
        (&["null", "alt", ""], "--categorical label", &["alt", "null"]),
        (&["1.1", "1.2", "1.10"], "", &["1.1", "1.10", "1.2"]),
        (&["0.1", "0.10", "0.5", "0.50"], "", &["0.1", "0.10", "0.5", "0.50"]),
        (&["0.5", "0.50"], "--categorical label", &["0.5", "0.50"]),
        (&["1", "1.0", "2"], "", &["1", "2"]),
    ];
    for (labels, flags, classes) in cases {
        let rows = (0..120).map(|n| format!("{n}.5,{}\n", labels[n * labels.len() / 120]));
        home.write("t.csv", "x,label\n".to_owned() + &rows.collect::<String>());
        let trained = home.run(&format!("train t.csv --json --out model {flags}")).json();
        let judged = home.run("eval model t.csv --json").json();
        assert_eq!(trained["classes"], json!(classes));
        assert_eq!((&judged["samples"], &judged["recall"]), (&trained["test_samples"], &trained["recall"]));
    }
}
