//! The cnn: its model file, its place under `auto`, and what it refuses.

use image::{Rgb, RgbImage};
use serde_json::json;

use crate::home::Home;

/// Bars that lie or stand, at many places. Only their direction tells the classes apart.
fn bars() -> Home {
    let home = Home::new();
    for number in 0..60 {
        let (along, across, ink) = (1 + number % 6, 2 + number / 6, 130 + 2 * number as u8);
        let pixel =
            |x: u32, y: u32| Rgb([if y == across && (along..along + 7).contains(&x) { ink } else { 0 }; 3]);
        home.save(&format!("bars/lying/{number}.png"), &RgbImage::from_fn(14, 14, pixel));
        home.save(&format!("bars/standing/{number}.png"), &RgbImage::from_fn(14, 14, |x, y| pixel(y, x)));
    }
    home
}

#[test]
fn a_cnn_learns_a_shape_wherever_it_is_and_its_file_gives_the_same_answers() {
    let home = bars();
    let trained =
        home.run("train bars --conv 8,8,8 --hidden 16 --lr 0.01 --iterations 25 --out model --json");
    assert!(trained.figure("test_accuracy") > 0.95, "{trained:#?}");
    assert_eq!(home.run("eval model bars --json").json()["accuracy"], trained.json()["test_accuracy"]);
    home.run("predict model bars/standing/7.png").says(&[",standing"]);
    let bytes = home.read("model");
    let tensors = safetensors::SafeTensors::deserialize(&bytes).unwrap();
    for (name, shape) in
        [("conv.0.weight", [8, 27]), ("conv.2.weight", [8, 72]), ("layers.0.weight", [16, 8])]
    {
        assert_eq!(tensors.tensor(name).unwrap().shape(), shape);
    }
}

#[test]
fn the_weights_depend_on_the_augmentation_and_not_on_the_threads() {
    let home = bars();
    let weights = |flags: &str| {
        home.run(&format!("train bars --conv 4,20 --dropout 0.2 --iterations 2 --out model {flags}"));
        home.weights("model")
    };
    let alone = weights("--augment flip,shift --threads 1");
    assert!(alone == weights("--augment flip,shift --threads 3"));
    assert!(alone != weights("--threads 1"));
}

#[test]
fn auto_trains_a_cnn_on_pixels_and_does_not_mirror_drawings() {
    let home = bars();
    let settings =
        |flags: &str| home.run(&format!("train {flags} --iterations 1 --json")).json()["settings"].take();
    let auto = settings("bars --features pixels");
    assert_eq!(
        json!([auto["model"], auto["schedule"], auto["augment"]["flip"]]),
        json!(["cnn", "linear", false])
    );
    assert_eq!(settings("bars --conv 4")["schedule"], "constant");
    assert_eq!(settings("bars --hidden 4")["model"], "mlp");
    assert_eq!(settings("clothes")["model"], "logistic");
}

#[test]
fn a_table_and_too_much_pooling_are_refused_in_one_line() {
    let home = bars();
    let refusals = [
        ("train penguins --model cnn", "penguins is a table"),
        ("train penguins --conv 8", "penguins is a table"),
        ("train bars --conv 4,4,4,4", "at most 3 layers"),
        ("train bars --model mlp --augment flip", "--model cnn"),
    ];
    for (arguments, phrase) in refusals {
        assert_eq!(home.refuses(arguments, &[phrase]).stderr.lines().count(), 1, "{arguments}");
    }
}
