//! The heat map over a picture: where it is hot, and that it reaches the screen.

use image::RgbImage;
use perceptui::dataset::DataSpec;
use perceptui::model::Label;
use perceptui::pipeline::{self, Occluder, Selection};
use perceptui::progress::Progress;
use perceptui::read::Source;
use perceptui::store::ModelFile;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::home::Home;
use crate::pty::{KITTY, PLAIN, Pty};

/// Dark noise with a bright square: at the top right if it is red, and at the bottom left if it is blue.
fn marked(is_red: bool, seed: u64) -> RgbImage {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (square, colour) = if is_red { ((3, 1), [250, 60, 60]) } else { ((1, 3), [60, 60, 250]) };
    RgbImage::from_fn(30, 30, |x, y| {
        if (x / 6, y / 6) == square { colour } else { [random.random_range(0..90); 3] }.into()
    })
}

#[test]
fn the_heat_is_on_the_part_that_tells_the_class() {
    let (home, progress) = (Home::new(), Progress::default());
    home.pictures("p/CLASS/N.png", 30, marked);
    for model in ["perceptron", "logistic", "mlp"] {
        home.run(&format!("train p --model {model} --out {model}"));
        let ModelFile { network, schema, provenance, .. } = ModelFile::read(&home.path(model)).unwrap();
        let spec = DataSpec::of(Source::Path(home.path("p")));
        let data =
            pipeline::load_for_model(&spec, &schema, &provenance, Some(Selection::All), &progress).unwrap();
        for (class, (across, down)) in [(0, (0.3, 0.7)), (1, (0.7, 0.3))] {
            let is_of_class = |&&sample: &&u32| data.targets.get(sample) == Some(Label::Class(class));
            let sample = *data.test.iter().find(is_of_class).unwrap();
            let map = Occluder::default().heat_map(&network, &data, (sample, class), &progress).unwrap();
            assert!(map.at(across, down) > 0.8 && map.at(down, across) < 0.3, "{model} {map:?}");
        }
    }
}

#[test]
fn a_saved_model_shows_its_heat_map_in_blocks_and_in_graphics() {
    let home = Home::new();
    home.pictures("p/CLASS/N.png", 10, marked).run("train p --model logistic --out model");
    for terminal in [PLAIN, KITTY] {
        let mut pty = Pty::open(home.command("review model p"), terminal);
        pty.shows("predicted").send("H").shows("the brightest parts most support");
        pty.send("H").shows("H heat map").send("q").ends_with(0);
    }
}
