//! Pictures in awkward formats and folders.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use image::{DynamicImage, GrayImage, ImageBuffer, Luma, RgbaImage};
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::files::zipped;
use crate::home::{Home, photo};

/// A bright bar across or down, on noise.
fn bar(is_across: bool, seed: u64) -> GrayImage {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(2 * seed + u64::from(is_across));
    let patches: [u8; 64] = std::array::from_fn(|_| random.random_range(0..110));
    let is_bar = |x: u32, y: u32| (12..18).contains(if is_across { &y } else { &x });
    GrayImage::from_fn(32, 32, |x, y| {
        [patches[(y / 4 * 8 + x / 4) as usize] + if is_bar(x, y) { 140 } else { 0 }].into()
    })
}

fn bars(home: &Home, folder: &str, extension: &str, convert: impl Fn(GrayImage) -> DynamicImage) {
    for (class, number) in
        ["across", "down"].into_iter().flat_map(|class| (0..15).map(move |number| (class, number)))
    {
        let name = format!("{folder}/{class}/{number}.{extension}");
        convert(bar(class == "across", number)).save(home.write(&name, "").path(&name)).unwrap();
    }
}

#[test]
fn deep_transparent_and_pgm_pictures_keep_their_drawing() {
    let home = Home::new();
    let deep = |factor: u16| {
        move |grey: GrayImage| {
            ImageBuffer::from_fn(32, 32, |x, y| Luma([u16::from(grey[(x, y)][0]) * factor])).into()
        }
    };
    bars(&home, "low", "png", deep(1));
    bars(&home, "twelve", "tiff", deep(16));
    bars(&home, "clear", "png", |grey| {
        RgbaImage::from_fn(32, 32, |x, y| [255, 255, 255, grey[(x, y)][0].saturating_sub(50)].into()).into()
    });
    bars(&home, "pgm", "pgm", DynamicImage::from);
    bars(&home, "float", "tiff", DynamicImage::from);
    for entry in walkdir::WalkDir::new(home.path("float")).min_depth(2).into_iter().flatten() {
        let values: Vec<f32> = image::open(entry.path())
            .unwrap()
            .to_luma8()
            .iter()
            .map(|&value| f32::from(value) * 3.5 - 100.0)
            .collect();
        let mut encoder =
            tiff::encoder::TiffEncoder::new(std::fs::File::create(entry.path()).unwrap()).unwrap();
        encoder.write_image::<tiff::encoder::colortype::Gray32Float>(32, 32, &values).unwrap();
    }
    for folder in ["low", "twelve", "clear", "pgm", "float"] {
        let summary = home.run(&format!("train {folder} --model logistic --json --out model")).json();
        assert_eq!((&summary["test_accuracy"], &summary["skipped"]), (&json!(1.0), &json!(0)), "{folder}");
        // One picture alone is scaled as the training set was.
        let (all, first) = (
            home.run(&format!("predict model {folder}/across")),
            home.run(&format!("predict model {folder}/across/0.*").replace(
                '*',
                match folder {
                    "twelve" | "float" => "tiff",
                    "pgm" => "pgm",
                    _ => "png",
                },
            )),
        );
        assert!(
            all.stdout.starts_with(&first.stdout) && first.column(2)[0].parse::<f64>().unwrap() > 0.8,
            "{folder}"
        );
    }
}

#[test]
fn folder_names_are_classes_as_they_stand() {
    let home = Home::new();
    let classes = |names: &[&[u8]]| {
        let _ = std::fs::remove_dir_all(home.path("p"));
        for (name, number) in names.iter().flat_map(|name| (0..5).map(move |number| (name, number))) {
            let folder = home.path("p").join(OsStr::from_bytes(name));
            std::fs::create_dir_all(&folder).unwrap();
            photo(true, xxhash_rust::xxh3::xxh3_64(name) ^ number)
                .save(folder.join(format!("{number}.png")))
                .unwrap();
        }
        home.run("train p --model logistic --iterations 1 --json").json()["classes"].clone()
    };
    assert_eq!(
        classes(&[b"bullet_train", b"cat", b"test_tube"]),
        json!(["bullet_train", "cat", "test_tube"])
    );
    assert_eq!(classes(&[b"bullet_train", b"bus", b"car"]), json!(["bullet_train", "bus", "car"]));
    if cfg!(target_os = "linux") {
        assert_eq!(classes(&[b"A", b"a", b"B", b"b"]).as_array().unwrap().len(), 4);
        assert_eq!(classes(&[b"\xc3\xa8\xc3", b"\xb9\xb7\xb7"]).as_array().unwrap().len(), 2);
    }
}

#[test]
fn a_nested_copy_of_the_classes_is_refused() {
    let home = Home::new();
    for number in 0..12 {
        for folder in ["p", "p/colours"] {
            home.save(
                &format!("{folder}/{}/{number}.png", ["red", "blue"][number as usize % 2]),
                &photo(number % 2 == 0, number),
            );
        }
    }
    home.refuses("train p", &["\"colours\"", "under other labels"]);
}

#[test]
fn distinct_thin_strokes_are_no_duplicates() {
    let home = Home::new();
    for number in 0..200_u32 {
        let (top, slope, length) = (8 + number % 10, number / 10 % 10, 18 + number / 100 * 6);
        let is_ink = |x: u32, y: u32| (2..2 + length).contains(&y) && x.abs_diff(top + y * slope / 24) <= 1;
        let stroke = image::RgbImage::from_fn(28, 28, |x, y| [if is_ink(x, y) { 255 } else { 0 }; 3].into());
        home.save(&format!("p/{}/{number}.png", number / 100), &stroke);
    }
    home.run("train p --model logistic --iterations 1 --out model");
    let judged = home.run("eval model p --json").json();
    let tested = |class: usize| {
        judged["confusion"][class]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(serde_json::Value::as_u64)
            .sum::<u64>()
    };
    assert_eq!((tested(0), tested(1)), (20, 20));
}

#[test]
fn one_hot_manifests_and_zips_are_read() {
    let home = Home::new();
    for (part, count) in [("train", 6), ("valid", 2), ("test", 3)] {
        home.photos(&format!("r/{part}/CLASSN.png"), count).table(
            &format!("r/{part}/_classes.csv"),
            "filename, blue, red",
            2 * count as usize,
            |row, _| format!("{}{}.png, {}, {}", ["blue", "red"][row % 2], row / 2, 1 - row % 2, row % 2),
        );
    }
    let summary = home.run("train r --model logistic --validation-share 0.1 --json").json();
    let parts =
        ["classes", "train_samples", "validation_samples", "test_samples"].map(|name| summary[name].clone());
    assert_eq!(json!(parts), json!([["blue", "red"], 12, 4, 6]));

    home.photos("p/CLASS/N.png", 5);
    let names = (0..10).map(|number| format!("p/{}/{}.png", ["red", "blue"][number % 2], number / 2));
    home.write("p.zip", zipped(names.map(|name| (name.clone(), home.read(&name)))));
    let cost = |data: &str| {
        home.run(&format!("train {data} --model logistic --json --out model")).json()["cost"].clone()
    };
    assert_eq!(cost("p.zip"), cost("p"));
    home.run("predict model p.zip").says(&["p.zip/p/red/4.png,red"]);
}

#[test]
fn the_names_of_downloaded_photos_give_no_classes() {
    let home = Home::new();
    home.photos("p/CLASS/N.png", 4).run("train p --model logistic --out model");
    for number in 0..24_u64 {
        home.save(
            &format!("new/{}_{:04x}_n.jpg", 10_503_217_854 + number * 7919, 0xe66a + number * 97),
            &photo(true, number),
        );
    }
    home.refuses("eval model new", &["nothing in it has a label"]);
}
