//! The screens of a table with many columns, and of a rare class.

use perceptui::read::Builtin;

use super::driver::Driver;

/// One row in eight is `sick`, by `dose` and chance alone.
fn rare() -> (Driver, tempfile::TempDir) {
    let row = |x: f64, y: f64| {
        let (chance, label) = ((y * 1000.0).fract(), ["well", "sick"]);
        format!("{y:.2},{x:.3},{:.1},{}", (x * 977.0).fract(), label[usize::from(x + chance > 1.5)])
    };
    Driver::of_table("t.csv", "age,dose,ward,outcome", row)
}

#[test]
fn the_dashboard_names_the_label_the_baseline_the_recall_and_the_columns() {
    let (mut driver, _folder) = rare();
    for (width, height) in [(80, 24), (200, 60)] {
        let screen = driver.press("n").screen(width, height);
        for part in
            ["Predicting outcome", "baseline", "recall of \"sick\"", "Confusion, test", "Columns that matter"]
        {
            assert!(screen.contains(part), "{part} is not in\n{screen}");
        }
    }
    driver.press("space i").shows(&["How the data was read", "label \"outcome\""]);
    let importance = driver.app.experiments[0].importance.result(()).unwrap().as_ref().unwrap();
    assert_eq!(importance.columns[0].name, "dose");
}

#[test]
fn the_counts_follow_the_threshold_and_the_dashboard_agrees_with_them() {
    let (mut driver, _folder) = rare();
    driver.press("space 5").shows(&["Threshold 0.5", "Confusion, validation"]);
    let counts = |driver: &Driver| {
        let experiment = &driver.app.experiments[0];
        let (ranking, _) = experiment.evaluation.ranking.as_ref().unwrap();
        let confusion = ranking.confusion(experiment.threshold.probability(&experiment.evaluation));
        assert_eq!(confusion.accuracy(), experiment.evaluation.scores.validation);
        confusion.0[[0, 0]]
    };
    let before = counts(&driver);
    let after = counts(driver.press("left left left left left left left"));
    assert!(after > before);
    driver
        .shows(&["Threshold 0.15", &format!("{after} of ")])
        .press("1")
        .shows(&["Accuracy at threshold 0.15"]);
    assert_eq!(driver.press("r").weights().threshold.unwrap().probability.to_string(), "0.15");
}

#[test]
fn review_scrolls_to_the_last_column_and_goes_to_a_line() {
    let mut driver = Driver::new(Builtin::Penguins, None);
    assert!(!driver.press("space 2").screen(80, 24).contains("year"));
    assert!(driver.press("lllllll").shows(&["no more columns"]).screen(80, 24).contains("year"));
    let data = driver.app.experiments[0].evaluation.data.clone();
    let [tested, trained] = [data.test[30], data.train[0]].map(|sample| data.samples.name(sample));
    driver.press(&format!("g {} enter enter", &tested[5..])).shows(&[&format!(" {tested} ─")]);
    driver.press(&format!("g {} enter", &trained[5..])).shows(&["is not in this set"]);
}
