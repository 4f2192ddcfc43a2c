//! `perceptui explain`.

use rand::RngExt;
use serde_json::Value;

use crate::home::Home;

fn figures(json: &Value, name: &str) -> Vec<(String, f64)> {
    let column = |each: &Value| (each["name"].as_str().unwrap().to_owned(), each[name].as_f64().unwrap());
    json["columns"].as_array().unwrap().iter().map(column).collect()
}

#[test]
fn two_columns_that_matter_only_together_rank_ahead_of_noise_with_many_categories() {
    let home = Home::new();
    home.table("t.csv", "town,a,noise,b,label", 3000, |_, random| {
        let [a, noise, b] = [0; 3].map(|_| random.random_range(-1.0..1.0_f64));
        format!("t{},{a:.3},{noise:.3},{b:.3},{}", random.random_range(0..80), u8::from(a * b > 0.0))
    });
    home.run("train t.csv --ensemble 1 --out model");
    let ran = home.run("explain model t.csv --json").says(&["held out"]);
    let found = figures(&ran.json(), "importance");
    assert!(found[..2].iter().all(|(name, value)| name.len() == 1 && *value > 1.0), "{found:?}");
    assert!(found.len() == 4 && found[2..].iter().all(|(_, value)| value.abs() < 0.1), "{found:?}");
    assert_eq!(home.run("explain model t.csv --json --threads 1").stdout, ran.stdout);
}

#[test]
fn words_dates_and_derived_inputs_count_for_the_column_they_come_from() {
    let home = Home::new();
    home.table("t.csv", "day,filler,note,label", 600, |_, random| {
        let label = random.random_range(0..2);
        let mut text = |last: &str| {
            (0..6).fold(String::new(), |text, _| text + &format!("w{} ", random.random_range(0..30))) + last
        };
        let (filler, note) = (text("same"), text(["fine", "broken"][label]));
        format!(
            "2024-{:02}-{:02},{filler},{note},{label}",
            random.random_range(1..13),
            random.random_range(1..29)
        )
    });
    home.run("train t.csv --text filler,note --model logistic --out model");
    let found = figures(&home.run("explain model t.csv --json").json(), "importance");
    assert!(found[0].0 == "note" && found[0].1 > 0.8 && found[1].1 < 0.1, "{found:?}");
    home.run("train xor --inputs product --model logistic --out product");
    let found = figures(&home.run("explain product xor --json").json(), "importance");
    assert!(found.len() == 2 && found[1].1 > 1.0, "{found:?}");
}

#[test]
fn a_linear_models_contributions_are_its_slopes_times_the_distances_from_the_means() {
    let (home, mut rows) = (Home::new(), Vec::new());
    home.table("t.csv", "a,b,unused,target", 400, |_, random| {
        let [a, b, unused] = [0; 3].map(|_| f64::from(random.random_range(0..1000)) / 100.0);
        rows.push([a, b]);
        format!("{a},{b},{unused},{:.2}", 3.0 * a - 2.0 * b)
    });
    home.run("train t.csv --model linear --l2 0 --out model");
    let mut found = figures(&home.run("explain model t.csv --row 7 --json").json(), "contribution");
    found.sort_by(|one, other| one.0.cmp(&other.0));
    let offset = |column: usize| rows[5][column] - rows.iter().map(|row| row[column]).sum::<f64>() / 400.0;
    for (found, expected) in found.iter().zip([3.0 * offset(0), -2.0 * offset(1), 0.0]) {
        assert!((found.1 - expected).abs() < 0.1, "{found:?} {expected}");
    }
}

#[test]
fn amounts_that_lie_close_together_get_more_digits() {
    let home = Home::new();
    home.table("t.csv", "a,target", 200, |number, _| {
        format!("{},{:.4}", number % 50, 51.5 + (number % 50) as f64 / 1e4)
    });
    home.run("train t.csv --model linear --task regress --out model");
    home.run("explain model t.csv --row 9").says(&["true 51.5007"]);
}

#[test]
fn contributions_add_up_to_the_difference_from_the_average_prediction() {
    let home = Home::new();
    home.write("p.csv", crate::home::PENGUINS)
        .run("train p.csv --label species --model mlp --bins 4 --out model");
    let probabilities = home.run("predict model p.csv --probabilities").column(3);
    let adelie: Vec<f64> = probabilities.iter().map(|text| text.parse().unwrap()).collect();
    // Line 5 has no measurements.
    for line in [2, 5] {
        let ran = home.run(&format!("explain model p.csv --row {line} --json"));
        let sum: f64 = figures(&ran.json(), "contribution").iter().map(|each| each.1).sum();
        assert_eq!(ran.json()["predicted"], "Adelie");
        assert!((sum - (adelie[line - 2] - adelie.iter().sum::<f64>() / 344.0)).abs() < 1e-5, "{sum}");
    }
    let one: Vec<&str> = crate::home::PENGUINS.lines().take(2).collect();
    let alone = home.write("one.csv", one.join("\n")).run("explain model one.csv --row 2");
    alone.says(&["for a typical training row", "bill_length_mm", "+++"]);
    let adelie: Vec<&str> = crate::home::PENGUINS.lines().take(100).collect();
    home.write("adelie.csv", adelie.join("\n")).refuses("explain model adelie.csv", &["one label"]);
    home.run("eval model adelie.csv --report adelie.html");
    home.write("empty.csv", adelie[0]).refuses("explain model empty.csv", &["no rows"]);
    home.refuses("explain model p.csv --row 1", &["p.csv", "from 2 to 345"]);
    home.photos("p/CLASS/N.png", 5).run("train p --model logistic --out photos");
    home.refuses("explain photos p", &["no columns", "press H"]);
}
