//! What `export` writes and refuses. `tests/onnx_check.py` checks what the files compute.

use rand::RngExt;

use crate::home::Home;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");

fn home_with_model() -> Home {
    let home = Home::new();
    home.run("train penguins --model logistic --iterations 2 --out m.safetensors");
    home
}

#[test]
fn a_run_exports_as_its_model_file_does_and_may_replace_an_older_export() {
    let home = home_with_model();
    home.run("export m.safetensors a.onnx").says(&[
        "wrote a.onnx",
        "island, bill_length_mm",
        "probabilities",
    ]);
    let run = home.run("train xor --iterations 2 --json --out xor.safetensors").json()["run"].clone();
    home.run(&format!("export {run} b.onnx"));
    assert_ne!(home.read("a.onnx"), home.read("b.onnx"));
    home.run("export xor.safetensors a.onnx");
    assert_eq!(home.read("a.onnx"), home.read("b.onnx"));
}

#[test]
fn nothing_but_an_onnx_file_is_replaced() {
    let home = home_with_model();
    let model = home.read("m.safetensors");
    home.write("copy.onnx", &model).write("notes.onnx", "my notes");
    std::os::unix::fs::symlink("m.safetensors", home.path("link.onnx")).unwrap();
    home.refuses("export m.safetensors m.safetensors", &["name it m.onnx"]);
    home.refuses("export copy.onnx copy.onnx", &["copy.onnx exists and is not an ONNX file"]);
    for name in ["link.onnx", "notes.onnx"] {
        home.refuses(&format!("export m.safetensors {name}"), &[name, "will not be replaced"]);
    }
    assert!(home.read("m.safetensors") == model && home.read("copy.onnx") == model);
    assert_eq!(home.text("notes.onnx"), "my notes");

    home.refuses("export m.safetensors .", &["is a folder"]);
    home.refuses("export m.safetensors absent/m.onnx", &["cannot write in absent"]);
    home.refuses("export absent m.onnx", &["no such model file or saved run"]);
}

#[test]
fn dates_and_free_text_are_refused_with_a_remedy_that_works() {
    let home = Home::new();
    home.table("t.csv", "sold on,note,size,label", 120, |row, random| {
        let (month, day, size) = (random.random_range(1..13), random.random_range(1..29), row % 17);
        let [one, other] = [3, 5].map(|count| ["red", "old", "big", "wet", "odd"][row % count]);
        format!("2024-{month:02}-{day:02},a {one} and {other} box,{size},{}", ["a", "b"][row % 2])
    });
    let train = "train t.csv --label label --model logistic --iterations 2 --out m.safetensors";
    home.run(&format!("{train} --text note"));
    let remedy = "--ignore 'sold on,note'";
    home.refuses("export m.safetensors m.onnx", &["dates or free text", "\"sold on\", \"note\"", remedy]);
    home.run(&format!("{train} --text note --ignore size"));
    home.refuses("export m.safetensors m.onnx", &["no other columns"]);
    assert!(!home.path("m.onnx").exists());

    home.run(&format!("{train} {remedy}"));
    home.run("export m.safetensors m.onnx").says(&["the inputs size and"]);
}

#[test]
fn numbers_that_float32_would_blur_are_named() {
    let home = Home::new();
    home.table("t.csv", "reading,size,label", 100, |row, random| {
        format!("{},{},{}", 5e8 + random.random_range(0.0..9.0), row % 17, ["a", "b"][row % 2])
    });
    home.run("train t.csv --label label --model logistic --iterations 2 --out m.safetensors");
    home.run("export m.safetensors m.onnx").says(&["The numbers in reading may have more digits"]);
}

#[test]
fn a_pretrained_network_needs_its_own_weights() {
    let home = Home::new();
    let export = format!("export {FIXTURES}/v2/mobilenet.safetensors m.onnx");
    home.refuses(&export, &["HF_HUB_OFFLINE", "--weights"]);
    home.write("other", "weights")
        .refuses(&format!("{export} --weights other"), &["not the MobileNet weights"]);
    assert!(!home.path("m.onnx").exists());
}
