//! Each piece of advice is followed, and must help.

use rand::RngExt;

use crate::home::Home;

/// Trains, and trains again with the flag that the advice ends on. Gives `figure` before and after.
#[track_caller]
fn follow(home: &Home, command: &str, diagnosis: &str, figure: &str) -> [f64; 2] {
    let ran = home.run(&format!("train {command}"));
    let advice =
        ran.stdout.lines().find(|line| line.contains(diagnosis)).unwrap_or_else(|| panic!("{ran:#?}"));
    let remedy = advice[advice.rfind("--").unwrap()..].trim_end_matches('.');
    let mut words: Vec<&str> = command.split(' ').collect();
    if let Some(place) = words.iter().position(|&word| Some(word) == remedy.split(' ').next()) {
        words.drain(place..place + 2);
    }
    [command.to_owned(), format!("{} {remedy}", words.join(" "))]
        .map(|command| home.run(&format!("train {command} --json")).figure(figure))
}

#[test]
fn advice_on_a_poor_fit_leads_to_a_good_one() {
    let home = Home::new();
    for (command, diagnosis) in [
        ("spiral --optimizer sgd --lr 10", "rate is too high"),
        ("spiral --lr 1", "rate is too high"),
        ("spiral --optimizer sgd --lr 0.00001", "rate is too low"),
        ("birds --model logistic --lr 1e-7", "rate is too low"),
        ("penguins --lr 1e-6", "rate is too low"),
        ("xor --model perceptron", "No line separates"),
        ("circles --model logistic", "No line separates"),
        ("xor --iterations 2", "still learning"),
        ("circles --l2 1", "L2 is so strong"),
        ("spiral --dropout 0.95", "Dropout is so strong"),
        ("circles --weight-decay 50", "Weight decay is so strong"),
    ] {
        let [before, after] = follow(&home, command, diagnosis, "test_accuracy");
        assert!(before < 0.8 && after > 0.9, "{command}: {before} then {after}");
    }
}

#[test]
fn a_perceptron_that_converged_keeps_its_converged_weights() {
    let summary = Home::new().run("train birds --lr 0.005 --validation-share 0.2 --json").json();
    assert_eq!(summary["train_accuracy"], 1.0);
}

#[test]
fn advice_on_overfitting_raises_the_test_score() {
    let command =
        "circles --noise 0.35 --per-class 25 --hidden 64,64 --activation relu --iterations 1000 --seed 2";
    let [before, after] = follow(&Home::new(), command, "memorised", "test_accuracy");
    assert!(after > before + 0.05, "{before} then {after}");
}

#[test]
fn a_stalled_layer_is_told_to_grow_and_a_rare_class_is_not_called_guessing() {
    let home = Home::new();
    let table = |name, label: fn(f64, f64, f64) -> bool| {
        home.table(name, "a,b,c,label", 4000, |_, random| {
            let [a, b, c, chance] = [0; 4].map(|_| random.random_range(-1.0..1.0));
            format!("{a:.3},{b:.3},{c:.3},{}", u8::from(label(a, b, chance)))
        });
    };
    table("product.csv", |a, b, _| a * b > 0.0);
    let [before, after] = follow(&home, "product.csv --model logistic", "stalled", "test_accuracy");
    assert!(before < 0.6 && after > 0.9, "{before} then {after}");
    table("rare.csv", |a, _, chance| a + chance > 1.3);
    for model in ["logistic", "perceptron"] {
        let command = format!("rare.csv --model {model}");
        assert!(!home.run(&format!("train {command}")).stdout.contains("near guessing"));
        let [before, after] = follow(&home, &command, "rare class", "balanced_accuracy");
        assert!(after > before + 0.05, "{model}: {before} then {after}");
    }
}
