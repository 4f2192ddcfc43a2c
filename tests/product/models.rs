//! Model files, and `eval` and `predict` on them.

use rand::RngExt;
use serde_json::json;

use crate::home::{Home, PENGUINS};

#[test]
fn eval_gives_the_accuracy_that_training_reported_even_after_the_data_is_saved_anew() {
    let home = Home::new();
    home.write("p.csv", PENGUINS).photos("photos/CLASS/N.png", 20);
    let reversed = PENGUINS
        .lines()
        .map(|line| line.rsplit(',').collect::<Vec<_>>().join(";") + "\r\n")
        .collect::<String>();
    home.write("reversed.csv", reversed);
    let trained = home.run("train p.csv --label sex --hidden 20 --seed 5 --json --out table").json();
    for data in ["p.csv", "reversed.csv"] {
        let judged = home.run(&format!("eval table {data} --json")).says(&["held out in training"]).json();
        assert_eq!(
            (&judged["accuracy"], &judged["samples"]),
            (&trained["test_accuracy"], &trained["test_samples"])
        );
    }
    assert_eq!(
        home.run("eval table p.csv --json --split train").json()["accuracy"],
        trained["train_accuracy"]
    );
    home.run("eval table p.csv --split all").says(&[
        "including those that the model was trained on",
        "true \\ predicted",
        "precision",
    ]);

    home.run("train photos --out pictures");
    home.photos("photos/CLASS/new-N.png", 3);
    assert_eq!(home.run("eval pictures photos --json").json()["confusion"], json!([[7, 0], [0, 7]]));
}

#[test]
fn predict_matches_columns_by_name_and_keeps_text_as_text() {
    let home = Home::new();
    home.run("train penguins --out model");
    let rows = "ID,Year,Sex,Body Mass G,flipper_length_mm,bill_depth_mm,bill_length_mm,island\n\
        1.50,2008,male,5700,230,15,50,Atlantis\n\n=1+1,2008,,3700,185,19,38,Torgersen\n";
    let ran = home
        .write("new.csv", rows)
        .run("predict model new.csv --keep id --probabilities")
        .says(&["\"Atlantis\""]);
    let lines: Vec<Vec<&str>> = ran.stdout.lines().map(|line| line.split(',').collect()).collect();
    assert_eq!(
        lines[0],
        [
            "input",
            "predicted",
            "probability",
            "id",
            "probability_Adelie",
            "probability_Chinstrap",
            "probability_Gentoo"
        ]
    );
    assert_eq!(
        [&lines[1][..2], &lines[1][3..4], &lines[2][..2], &lines[2][3..4]].concat(),
        ["2", "Gentoo", "1.50", "4", "Adelie", "'=1+1"]
    );
    assert_eq!(lines[1][2], lines[1][6]);
    home.write("new.csv", rows.replace("island", "place"))
        .refuses("predict model new.csv", &["new.csv", "\"island\""]);
}

#[test]
fn predict_takes_pictures_and_folders_and_a_perceptron_gives_no_probability() {
    let home = Home::new();
    home.photos("photos/CLASS/N.png", 8)
        .photos("new/CLASS-N.jpg", 1)
        .photos("=CLASS\x1b[2J.png", 1)
        .write("new/broken.png", "x");
    home.run("train photos --model perceptron --out model");
    let ran = home.run("predict model new '=red\x1b[2J.png'").says(&["skipped 1 picture: new/broken.png"]);
    assert_eq!(
        ran.stdout,
        "input,predicted,probability\nnew/blue-0.jpg,blue,\nnew/red-0.jpg,red,\n./=red\u{fffd}[2J.png,red,\n"
    );
}

#[test]
fn out_is_checked_first_and_replaces_only_models() {
    let home = Home::new();
    home.write("thesis.txt", "years of work");
    home.refuses("train birds --iterations 1000000000 --out thesis.txt", &["not a perceptui model"]);
    home.refuses("train birds --iterations 1000000000 --out nowhere/model", &["nowhere"]);
    home.refuses("train birds --out model.onnx", &["not ONNX", "model.safetensors"]);
    assert_eq!(home.read("thesis.txt"), b"years of work");
    home.run("train birds --out model");
    home.run("train xor --out model");
    home.run("eval model xor").says(&["same signs"]);
}

#[test]
fn damaged_foreign_and_newer_files_are_told_apart() {
    let home = Home::new();
    home.run("train birds --out model");
    let good = home.read("model");
    let replaced = |old: &str, new: &str| {
        let at = memchr::memmem::find(&good, old.as_bytes()).unwrap();
        [&good[..at], new.as_bytes(), &good[at + old.len()..]].concat()
    };
    let flipped = [&good[..good.len() - 1], &[good[good.len() - 1] ^ 1]].concat();
    let cases = [
        (good[..good.len() - 3].to_vec(), "damaged"),
        (good[..99].to_vec(), "damaged"),
        (flipped, "checksum"),
        (replaced("\"perceptui\"", "\"something\""), "not a perceptui model"),
        (PENGUINS.into(), "not a perceptui model"),
        (replaced("\"format_version\":\"3\"", "\"format_version\":\"4\""), "upgrade"),
        (replaced("Horned Owl", "Horned Ow1"), "checksum"),
    ];
    for (bytes, phrase) in cases {
        home.write("bad", bytes).refuses("eval bad birds", &["bad:", phrase]);
    }
}

#[test]
fn training_rows_are_known_after_a_sort_and_shifted_columns_are_refused() {
    let (home, (header, body)) = (Home::new(), PENGUINS.split_once('\n').unwrap());
    let backwards: Vec<&str> = [header].into_iter().chain(body.lines().rev()).collect();
    home.write("sorted.csv", backwards.join("\n")).run("train penguins --out model");
    assert!(
        (67..=69).contains(&home.run("eval model sorted.csv --json").json()["samples"].as_u64().unwrap())
    );
    let numbered =
        body.lines().zip(1..).map(|(line, id)| format!("{id}{}", &line[line.find(',').unwrap()..]));
    home.write("ids.csv", numbered.collect::<Vec<_>>().join("\n"))
        .refuses("predict model ids.csv", &["column 1", "instead of the label"]);
}

#[test]
fn rows_that_only_equal_training_rows_by_chance_are_scored() {
    let home = Home::new();
    let passenger = |number: usize, random: &mut rand_chacha::ChaCha8Rng| {
        let (age, class) = (random.random_range(0..90), random.random_range(0..3));
        format!(
            "Person {number} {},{age},{class},{}",
            random.random::<u32>(),
            age + 30 * class > random.random_range(40..110)
        )
    };
    for (name, count) in [("t.csv", 500), ("new.csv", 300)] {
        home.table(name, "name,age,class,label", count, passenger);
    }
    let trained = home.run("train t.csv --model logistic --out model --json");
    let text = home.text("t.csv");
    let (header, body) = text.split_once('\n').unwrap();
    home.write("sorted.csv", [header].into_iter().chain(body.lines().rev()).collect::<Vec<_>>().join("\n"));
    let sorted = home.run("eval model sorted.csv --json");
    assert_eq!(sorted.json()["samples"], 100);
    assert_eq!(sorted.json()["accuracy"], trained.json()["test_accuracy"]);
    assert_eq!(home.run("eval model new.csv --json").json()["samples"], 300);
    assert_eq!(home.run("train t.csv --test new.csv --model logistic --json").json()["test_samples"], 300);
}

#[test]
fn a_long_table_that_was_sorted_is_judged_only_on_held_out_rows() {
    let home = Home::new();
    let mut rows: Vec<String> = (0..140_000).map(|n| format!("{},{n}.5,{}\n", n % 7, n % 2)).collect();
    home.write("t.csv", rows.concat()).run("train t.csv --label 3 --iterations 1 --out model");
    rows.reverse();
    home.write("sorted.csv", rows.concat());
    let judged = home.run("eval model sorted.csv --json").says(&["known not to have been trained on"]).json();
    // 28,000 were held out, and the model knows 100,000 of its 112,000.
    assert!((24_500..25_500).contains(&judged["samples"].as_u64().unwrap()), "{judged}");
}

#[test]
fn a_folder_that_is_named_for_a_class_labels_its_pictures() {
    let home = Home::new();
    home.photos("photos/CLASS/N.png", 8).photos("new/CLASS/N.png", 3).run("train photos --out model");
    assert_eq!(home.run("eval model new/red --json").json()["confusion"], json!([[0, 0], [0, 3]]));
    assert_eq!(home.run("train photos --test new/red --json").json()["recall"], json!([null, 1.0]));
    std::os::unix::fs::symlink("nowhere", home.path("new/red/more")).unwrap();
    home.run("eval model new/red").says(&["skipped new/red/more", "from the folder's name"]);
}

#[test]
fn a_manifest_keeps_the_class_na() {
    let home = Home::new();
    let rows = |class: &str, label: &str| {
        (0..8).map(|n| format!("p/{class}/{n}.png,{label}\n")).collect::<Vec<_>>().concat()
    };
    home.photos("p/CLASS/N.png", 8).write("one.csv", format!("file,label\n{}", rows("red", "NA")));
    home.write("both.csv", format!("file,label\n{}{}", rows("red", "NA"), rows("blue", "OK")));
    home.run("train both.csv --categorical label --out model");
    assert_eq!(
        home.run("eval model one.csv --split all --json").json()["confusion"],
        json!([[8, 0], [0, 0]])
    );
}
