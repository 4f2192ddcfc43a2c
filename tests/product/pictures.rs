//! Folders and manifests of pictures.

use std::os::unix::fs::symlink;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageEncoder, RgbImage, imageops};
use perceptui::dataset::{Auto, DataSpec, Dataset, PictureOverrides, SplitOptions};
use perceptui::pipeline;
use perceptui::progress::Progress;
use perceptui::read::Source;
use serde_json::json;

use crate::home::{Home, Ran, photo};

fn load(home: &Home, name: &str, spec: DataSpec) -> Dataset {
    pipeline::load(&DataSpec { source: Source::Path(home.path(name)), ..spec }, &Progress::default()).unwrap()
}

#[test]
fn every_layout_gives_its_classes_and_split() {
    let home = Home::new();
    home.photos("classes/CLASS/N.png", 10)
        .photos("flat/CLASS.N.JPG", 10)
        .photos("nested/zip/CLASS/day N/a.bmp", 10);
    home.photos("parts/train/CLASS/N.gif", 8)
        .photos("parts/validation/CLASS/N.tiff", 2)
        .photos("parts/test/NCLASS.webp", 3);
    symlink(home.path("classes"), home.path("classes/red/loop")).unwrap();
    symlink(home.path(""), home.path("classes/blue/above")).unwrap();
    home.write("classes/red/Thumbs.db", "x")
        .write("classes/red/._0.png", "x")
        .photos("classes/.hidden/CLASS-N.png", 1);
    let rows = (0..10)
        .flat_map(|n| [format!("classes/blue/{n},0,blue\n"), format!("classes\\red\\{n}.png,1,red\n")]);
    home.write("manifest.csv", "file_name,label,str\n".to_owned() + &rows.collect::<String>());
    home.photos("seg/seg_train/seg_train/CLASS/N.png", 8).photos("seg/seg_test/CLASS/N.png", 2);
    let row = |class: &str, n: u32| format!("{class}{n},{class},{}\n", if n < 8 { "train" } else { "val" });
    let rows = (0..10).flat_map(|n| [row("red", n), row("blue", n)]).collect::<String>();
    home.photos("kaggle/train_images/CLASSN.png", 10)
        .write("kaggle/train.csv", "id,kind,part\n".to_owned() + &rows);
    for name in ["classes", "flat", "nested", "parts", "manifest.csv", "seg", "kaggle/train.csv"] {
        let summary = home.run(&format!("train {name} --json --iterations 5")).json();
        let found = json!([
            summary["classes"],
            summary["train_samples"],
            summary["test_samples"],
            summary["skipped"],
            summary["test_accuracy"]
        ]);
        assert_eq!(found, json!([["blue", "red"], 16, 4, 0, 1.0]), "{name}");
    }
    home.run("train parts --per-class 3").says(&["6 to train on, 4 to test", "its pictures have no labels"]);
    home.run("train parts --model logistic").says(&["--features mobilenet"]);
}

#[test]
fn bad_pictures_are_named_and_shift_no_label() {
    let home = Home::new();
    home.photos("p/CLASS/N.jpg", 6);
    let whole = home.read("p/red/0.jpg");
    // A PNG header that claims 20,000 × 20,000 pixels.
    let mut huge = Vec::new();
    photo(true, 0).write_to(&mut std::io::Cursor::new(&mut huge), image::ImageFormat::Png).unwrap();
    huge[16..24].copy_from_slice(&[20_000_u32.to_be_bytes(); 2].concat());
    let mut sum = flate2::Crc::new();
    sum.update(&huge[12..29]);
    huge[29..33].copy_from_slice(&sum.sum().to_be_bytes());
    home.write("p/blue/00.jpg", "")
        .write("p/blue/1-cut.jpg", &whole[..whole.len() - 99])
        .write("p/blue/2.heic", b"\0\0\0\x18ftypheic");
    home.write("p/blue/3-huge.png", huge)
        .write("p/red/no extension", home.read("p/red/5.jpg"))
        .write("p/red/notes.txt", "not a picture at all");
    let phrases = [
        "00.jpg (empty)",
        "1-cut.jpg (damaged",
        "2.heic (HEIC",
        "3-huge.png (400 megapixels",
        "blue (6), red (7)",
    ];
    assert_eq!(home.run("train p --json").says(&phrases).json()["skipped"], 4);
    let data = load(&home, "p", DataSpec::default());
    for sample in 0..13 {
        let inputs = data.samples.pixels(sample, data.schema.picture_format().unwrap()).unwrap();
        assert_eq!(
            inputs.get_pixel(3, 3)[0] > inputs.get_pixel(3, 3)[2],
            data.classes()[data.targets.stratum(sample)] == "red"
        );
    }
}

#[test]
fn orientation_depth_and_alpha_all_give_the_same_pixels() {
    let (home, upright) = (Home::new(), photo(true, 1));
    home.photos("p/CLASS/zN.png", 1).save("p/a/0.png", &upright);
    DynamicImage::from(upright.clone()).to_rgba16().save(home.path("p/a/1.png")).unwrap();
    let mut turned = Vec::new();
    let mut encoder = JpegEncoder::new_with_quality(&mut turned, 100);
    // One tag, orientation 6: turn a quarter clockwise.
    encoder
        .set_exif_metadata(b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0".to_vec())
        .unwrap();
    imageops::rotate270(&upright).write_with_encoder(encoder).unwrap();
    home.write("p/a/2.jpg", turned);
    image::RgbaImage::from_pixel(9, 9, [10, 20, 30, 0].into()).save(home.path("p/a/3.png")).unwrap();
    let data = load(
        &home,
        "p",
        DataSpec {
            pictures: PictureOverrides { size: Some(12), ..PictureOverrides::default() },
            ..DataSpec::default()
        },
    );
    let pixels =
        |sample| data.samples.pixels(sample, data.schema.picture_format().unwrap()).unwrap().into_raw();
    assert_eq!(pixels(0), pixels(1));
    assert!(pixels(0).iter().zip(pixels(2)).all(|(one, other)| one.abs_diff(other) <= 4));
    assert!(pixels(3).iter().all(|&value| value == 255));
}

#[test]
fn near_duplicates_and_groups_are_never_split() {
    let home = Home::new();
    for (class, number) in
        ["red", "blue"].into_iter().flat_map(|class| (0..15).map(move |number| (class, number)))
    {
        let original = photo(class == "red", number + 100 * class.len() as u64);
        let smaller: RgbImage = imageops::brighten(
            &imageops::resize(
                &*imageops::crop_imm(&original, 2, 2, 44, 33),
                40,
                30,
                imageops::FilterType::Triangle,
            ),
            12,
        );
        home.save(&format!("p/{class}/site {}/{number}-a.png", number % 3), &original);
        home.save(
            &format!("p/{class}/site {}/{number}-a.jpg", number % 3),
            &photo(class == "red", 999 + number),
        );
        home.save(&format!("p/{class}/site {}/{number}-b.jpg", number % 3), &smaller);
    }
    for (seed, group) in (0..6).zip([None, Some("folder".to_owned())].into_iter().cycle()) {
        let split = SplitOptions {
            seed,
            group: group.clone().map_or(Auto::Detect, Auto::Column),
            ..SplitOptions::default()
        };
        let data = load(&home, "p", DataSpec { split, ..DataSpec::default() });
        let family = |&sample: &u32| {
            let path = data.samples.path(sample).unwrap().to_str().unwrap();
            path.rsplit_once(if group.is_some() { '/' } else { '-' }).unwrap().0
        };
        assert!((12..=30).contains(&data.test.len()), "{}", data.test.len());
        assert!(data.test.iter().all(|held| data.train.iter().all(|kept| family(held) != family(kept))));
    }
}

#[test]
fn mirrored_and_turned_copies_are_near_duplicates() {
    let home = Home::new();
    for number in 0..24 {
        let (mut picture, class) = (photo(number < 12, number), number / 12);
        for turn in 0..8 {
            picture =
                if turn == 4 { imageops::flip_horizontal(&picture) } else { imageops::rotate90(&picture) };
            home.save(&format!("p/{class}/{number}-{turn}.jpg"), &picture);
        }
    }
    let data = load(&home, "p", DataSpec::default());
    let [train, test] = [&data.train, &data.test].map(|part| {
        let family = |&sample: &u32| data.samples.name(sample).split('-').next().unwrap().to_owned();
        part.iter().map(family).collect::<std::collections::HashSet<_>>()
    });
    assert!(train.is_disjoint(&test) && test.len() == 4);
}

#[test]
fn cached_pictures_that_have_long_gone_unread_are_dropped() {
    let home = Home::new();
    let [old, recent] = ["old", "recent"].map(|name| format!(".cache/perceptui/pictures/some-format/{name}"));
    home.photos("p/CLASS/N.png", 3).write(&old, "").write(&recent, "");
    let long_ago = std::fs::FileTimes::new().set_accessed(std::time::UNIX_EPOCH);
    std::fs::File::open(home.path(&old)).unwrap().set_times(long_ago).unwrap();
    home.run("train p");
    assert!(!home.path(old).exists() && home.path(recent).exists());
}

#[test]
fn pictures_that_will_not_fit_are_refused_with_a_size_that_does() {
    let home = Home::new();
    home.photos("p/CLASS/N.png", 200);
    let limited = |flags: &str| {
        Ran::of(&mut home.shell(&format!(
            "ulimit -d 150000; perceptui train p --model logistic --threads 1 --iterations 1 --no-save {flags}"
        )))
    };
    let ran = limited("--size 2000").says(&["of memory", "--size"]);
    assert_eq!(ran.code, Some(2));
    let size: u32 = ran.stderr.split("--size ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
    limited(&format!("--size {size}")).succeeded();
    limited(&format!("--size {}", size * 5 / 4)).says(&["--per-class"]);
}

#[test]
fn idx_files_are_read_packed_or_not() {
    let home = Home::new();
    let script = format!("cp -r {}/data/clothes idx && gunzip idx/train-*", env!("CARGO_MANIFEST_DIR"));
    Ran::of(&mut home.shell(&script)).succeeded();
    let cost = |data: &str| {
        home.run(&format!("train {data} --model logistic --json --iterations 1")).json()["cost"].clone()
    };
    assert_eq!(cost("idx"), cost("clothes"));
    home.refuses("train idx/train-images-idx3-ubyte --categorical 1", &["leave out --categorical"]);
    home.run("train idx --iterations 1 --classes a,b,c,d,e,f,g,h,i,j").says(&["10 classes: a ("]);
    home.write("idx/train-images-idx3-ubyte", &home.read("idx/train-images-idx3-ubyte")[..9999]);
    home.refuses("train idx", &["train-images-idx3-ubyte", "ends too early"]);
}
