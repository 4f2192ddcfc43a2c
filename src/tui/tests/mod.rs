//! What the screen shows after each sequence of keys.

mod cnn;
mod driver;
mod tables;

use crossterm::event::KeyCode;
use perceptui::read::{Builtin, Source};
use perceptui::train::ModelKind;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use unicode_width::UnicodeWidthStr;

use self::driver::Driver;
use super::app::Popup;
use super::theme::{Depth, Theme};
use super::{Images, view};

// Here, because a snapshot is named after the module that asserts it.
impl Driver {
    fn snapshot(&mut self, name: &str) -> &mut Self {
        for (width, height) in [(80, 24), (120, 36)] {
            insta::assert_snapshot!(format!("{name}_{width}x{height}"), self.screen(width, height));
        }
        self
    }
}

const LOGISTIC: Option<ModelKind> = Some(ModelKind::Logistic);

#[test]
fn the_screens_of_the_birds() {
    let mut driver = Driver::new(Builtin::Birds, LOGISTIC);
    driver.press("nnnnnn + nnnnnn").snapshot("dashboard").press("p up right").snapshot("probe");
    driver.press("p .").snapshot("update").press("space left left left").snapshot("rewound");
    driver.press("esc ?").snapshot("help").press("esc o down down 0 enter").snapshot("form");
    driver.press("esc S").snapshot("runs").press("3").snapshot("responses");
    driver.press("1 t b").snapshot("test_points").press("5 left").snapshot("threshold");
}

#[test]
fn the_screens_of_pictures() {
    let mut driver = Driver::new(Builtin::Clothes, None);
    driver.press("nn").snapshot("pictures_dashboard").press("2").snapshot("review");
    driver
        .press("c down down right right right right")
        .snapshot("confusion")
        .press("3")
        .snapshot("weight_pictures");
}

#[test]
fn the_screens_of_a_table() {
    let mut driver = Driver::new(Builtin::Penguins, None);
    driver.press("space").snapshot("overview").press("v").snapshot("slice").press("2 s").snapshot("rows");
    driver
        .press("enter")
        .snapshot("contributions")
        .press("3")
        .snapshot("importance")
        .press("right")
        .snapshot("bars");
}

#[test]
fn regression_shows_its_curve_and_reviews_the_largest_error_first() {
    let row =
        |x: f64, noise: f64| format!("{:.2},{:.2}", 10.0 * x, 50.0 + 20.0 * (6.0 * x).sin() + 8.0 * noise);
    let (mut driver, _folder) = Driver::of_table("wave.csv", "hour,target", row);
    driver.press("nn").snapshot("fitted_curve").press("space").shows(&[
        "RMSE",
        "validation",
        "★ best at",
        "Kept the mlp",
    ]);
    let errors = |driver: &Driver| {
        let experiment = &driver.app.experiments[0];
        (0..100)
            .map(|place| {
                experiment.review.entry(&experiment.evaluation, place).unwrap().error().unwrap().abs()
            })
            .collect::<Vec<_>>()
    };
    assert!(errors(driver.press("2").shows(&["largest error first"])).is_sorted_by(|one, next| one >= next));
    driver.press("L 1234.5 enter").shows(&["1234", "(was "]).press("r").shows(&["1 label changed"]);
    driver
        .press("c")
        .shows(&["Predicted target by its true value", "test rows"])
        .press("3")
        .shows(&["1 linear"]);
    driver.press("1 m").shows(&["wave · linear"]).press("S").shows(&["validation", "★"]);
}

#[test]
fn regression_on_several_inputs_shows_predicted_against_true() {
    let row = |x: f64, y: f64| format!("{x:.3},{y:.3},{:.1}", 900.0 * x * y);
    Driver::of_table("plots.csv", "width,depth,target", row)
        .0
        .press("nnn")
        .snapshot("predicted_against_true");
}

#[test]
fn an_auto_run_can_be_rewound_steered_and_set_again_in_the_form() {
    let row = |x: f64, y: f64| format!("{x:.3},{y:.3},{}", u8::from(x * y > 0.2));
    let (mut driver, _folder) = Driver::of_table("t.csv", "x,y,label", row);
    let first = driver.press("nnn + space").shows(&["finished", "validation"]).weights();
    assert_eq!(driver.press("left left left space").shows(&["finished"]).weights(), first);
    driver
        .press("m")
        .shows(&["t · logistic"])
        .press("o auto")
        .shows(&["dropout", "128,128"])
        .press("enter")
        .shows(&["t · mlp"]);
}

#[test]
fn a_paused_run_gives_the_test_error_of_its_present_weights() {
    let mut driver = Driver::new(Builtin::Birds, LOGISTIC);
    // So long a run is tested only now and then.
    driver.press("]]]]]] nnnnnnnnnnnn");
    let accuracy = driver.app.experiment().unwrap().evaluation.scores.test.unwrap();
    driver.shows(&[&format!("test {} ─", perceptui::text::percent(1.0 - accuracy))]);
}

#[test]
fn a_large_screen_gives_the_confusion_matrix_its_spare_room() {
    let mut driver = Driver::new(Builtin::Birds, LOGISTIC);
    insta::assert_snapshot!("dashboard_200x60", driver.press("nnnnnn").screen(200, 60));
}

#[test]
fn each_view_shows_the_first_experiment_that_suits_it_until_one_is_picked() {
    let mut driver =
        Driver::of([Builtin::Birds, Builtin::Clothes].map(|builtin| (Source::Builtin(builtin), LOGISTIC)));
    driver.shows(&["birds ·"]).press("2").shows(&["clothes ·", "predicted", "true"]);
    driver.press("e").shows(&["birds ·", "Test rows"]).press("e 1").shows(&["clothes ·"]);
}

#[test]
fn a_new_rate_bends_a_learning_run_and_restarts_a_finished_one() {
    let mut driver = Driver::new(Builtin::Birds, LOGISTIC);
    driver.press("nnn +").shows(&["iteration 3/50", "rate 0.2", "┊"]);
    driver
        .press("space")
        .shows(&["iteration 50/50", "finished"])
        .press("]")
        .shows(&["iteration 100/100", "finished"]);
    driver.press("- 4").shows(&["0.1→0.2", "▶ 2"]).press("1 m").shows(&["perceptron", "Converged after"]);
}

#[test]
fn a_rewound_run_resumed_unchanged_ends_on_the_same_weights() {
    let mut driver = Driver::new(Builtin::Xor, None);
    let first = driver.press("nn . . + nnnn - - space").weights();
    driver.press(&["left"; 49].join(" ")).shows(&["iteration 2/100", "rewound"]);
    assert_ne!(driver.weights(), first);
    assert_eq!(driver.press("space").shows(&["finished"]).weights(), first);
    assert_ne!(driver.press("left left +").shows(&["Run 3", "finished"]).weights(), first);
}

#[test]
fn trouble_gets_one_line_that_names_a_key_and_health_gets_none() {
    let status = |driver: &mut Driver| driver.screen(120, 36).lines().nth(34).unwrap().trim().to_owned();
    assert_eq!(
        status(Driver::new(Builtin::Xor, Some(ModelKind::Perceptron)).press("space")),
        "No line separates these classes: try a hidden layer (press m)."
    );
    for builtin in [Builtin::Xor, Builtin::Circles, Builtin::Spiral, Builtin::Penguins] {
        assert_eq!(status(Driver::new(builtin, None).press("space")), "", "{builtin}");
    }
    let mut driver = Driver::new(Builtin::Birds, LOGISTIC);
    driver
        .press("o down down down down 1e38 enter space")
        .shows(&["diverged", "Press - to try a lower rate"]);
}

#[test]
fn squares_let_one_layer_solve_the_circles() {
    let mut driver = Driver::new(Builtin::Circles, LOGISTIC);
    driver
        .press("o up up up squares enter space")
        .shows(&["test 100.0%"])
        .press("3")
        .shows(&["x²", "4 inputs"]);
}

#[test]
fn keys_add_and_remove_hidden_units_and_layers() {
    let mut driver = Driver::new(Builtin::Xor, LOGISTIC);
    driver.press("3 {").shows(&["no hidden layer"]).press("}").shows(&["2 inputs ──▶ 4 tanh ──▶ 1 sigmoid"]);
    driver.press("})").shows(&["5 tanh ──▶ 5 tanh"]).press("{ (((( ((").shows(&["2 inputs ──▶ 1 sigmoid"]);
}

#[test]
fn the_probe_names_the_bird() {
    let mut driver = Driver::new(Builtin::Birds, None);
    driver.press("space p enter 2,10 enter").shows(&["at 2, 10: predicted Golden Eagle"]);
    driver
        .press("enter owl enter")
        .shows(&["Give two numbers"])
        .press("esc enter 0.7,1 enter")
        .shows(&["predicted Horned Owl"]);
}

#[test]
fn review_keeps_its_tiles_while_the_model_learns() {
    let mut driver = Driver::new(Builtin::Clothes, None);
    let order = |driver: &Driver| driver.app.experiments[0].review.order.clone();
    let before = order(driver.press("n 2 f s"));
    assert!((50..250).contains(&before.len()));
    assert_eq!(order(driver.press("nnn")), before);
    driver.press("g 77 enter enter").shows(&["picture 77 ", "/500"]).press("enter c down right enter");
    let experiment = &driver.app.experiments[0];
    assert_eq!(
        experiment.review.order.len(),
        experiment.evaluation.test.metrics.confusion().unwrap().0[[1, 1]] as usize
    );
}

#[test]
fn wide_and_hostile_labels_leave_the_borders_in_line() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows = (0..40).map(|row| {
        format!("{},{},{}\n", row * 7 % 11, row % 5, ["고양이", "개", "e\u{301}\x1b[31m"][row % 3])
    });
    std::fs::write(&file, "가로,세로,label\n".to_owned() + &rows.collect::<String>()).unwrap();
    let mut driver = Driver::of([(Source::Path(file.path().into()), LOGISTIC)]);
    for keys in ["space", "2", "c", "3", "2 esc L"] {
        let screen = driver.press(keys).shows(&["고양이"]).screen(80, 24);
        assert!(!screen.contains('\x1b'));
        assert!(screen.lines().skip(1).take(21).all(|line| line.width() == 80), "{screen}");
    }
}

#[test]
fn ascii_is_only_ascii_and_a_small_screen_says_what_it_needs() {
    let mut driver =
        Driver::of([Builtin::Birds, Builtin::Clothes].map(|builtin| (Source::Builtin(builtin), LOGISTIC)));
    driver.app.screen.theme = Theme::new(Depth::None, None, true);
    driver.app.screen.grid_images = Images::Ascii;
    for keys in ["nn + .", "p", "p left", "t b", "5", "2", "c", "3", "4", "?", "esc o", "esc d"] {
        let screen = driver.press(keys).screen(120, 36);
        assert!(screen.is_ascii(), "{screen}");
    }
    assert!(driver.screen(59, 16).contains("needs 60x16"));
}

#[test]
fn random_keys_and_sizes_never_panic() {
    use KeyCode::{Backspace, Down, End, Enter, Esc, Home, Left, PageDown, PageUp, Right, Tab, Up};
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let sets = [Builtin::Birds, Builtin::Clothes, Builtin::Penguins, Builtin::Xor];
    let (_, folder) = Driver::of_table("t.csv", "x,target", |x, y| format!("{x},{y}"));
    let sources = sets.map(Source::Builtin).into_iter().chain([Source::Path(folder.path().join("t.csv"))]);
    let mut driver = Driver::of(sources.map(|source| (source, None)));
    let named = [
        Backspace, Down, Down, End, Enter, Enter, Esc, Esc, Home, Left, Left, PageDown, PageUp, Right, Tab,
        Up,
    ];

    let keys: Vec<KeyCode> = "123451234 nr+-[]<>(){}ibmoSFwde?p.xylhjkfsgvctLXu09고"
        .chars()
        .map(KeyCode::Char)
        .chain(named)
        .collect();
    for _ in 0..5000 {
        let key = *keys.choose(&mut random).unwrap();
        // Answering these would write a file or start a download.
        let has_effects = matches!(&driver.app.popup, Some(Popup::Prompt(prompt)) if !["Go to", "Probe"].contains(&&*prompt.title));
        driver.app.press(if has_effects && key == Enter { Esc } else { key }.into());
        let (width, height) = match random.random_range(0..100) {
            0 => (400, 120),
            1..10 => (random.random_range(1..62), random.random_range(1..18)),
            10..40 => (60, 16),
            _ => (random.random_range(60..130), random.random_range(16..40)),
        };
        let depth = *[Depth::None, Depth::Basic, Depth::Indexed, Depth::True].choose(&mut random).unwrap();
        driver.app.screen.theme =
            Theme::new(depth, random.random::<bool>().then_some([255; 3]), random.random());
        driver.app.screen.area = Rect::new(0, 0, width, height);
        driver.app.refresh();
        view::draw(&driver.app, &mut Buffer::empty(driver.app.screen.area));
    }
    assert_eq!(driver.app.close().summaries.len(), sets.len() + 1, "a worker died");
}
