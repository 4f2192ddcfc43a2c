//! Looking at saved runs, from the shell and on the screen.

use super::listed;
use crate::home::{Home, PENGUINS};
use crate::pty::{PLAIN, Pty};

#[test]
fn runs_shows_the_settings_that_differ_on_the_same_data() {
    let home = Home::new();
    for flags in ["xor --hidden 5", "xor --hidden 7 --l2 0.01", "circles --hidden 9"] {
        home.run(&format!("train {flags} --iterations 2"));
    }
    let table = home.run("runs").says(&["3 runs, ", "kB in "]).stdout;
    let row = |name: &str| table.lines().find(|line| line.starts_with(name)).unwrap();
    assert!(
        row("xor-1").contains("hidden 5, l2 0,") && row("xor-2").contains("hidden 7, l2 0.01,"),
        "{table}"
    );
    assert!(!row("circles-1").contains("hidden"));
    home.run("train circles --hidden 9 --iterations 2 --threshold 0.1");
    home.run("runs").says(&["threshold 0.1"]);
    home.refuses("runs show xor-9", &["no saved run"]);
}

#[test]
fn one_run_has_one_accuracy_everywhere() {
    let home = Home::new();
    home.write("p.csv", PENGUINS.to_owned() + PENGUINS.split_once('\n').unwrap().1);
    let trained = home.run("train p.csv --label sex --iterations 4 --json").json();
    let name = trained["run"].as_str().unwrap();
    let others = [
        listed(&home).into_iter().find(|run| run["name"] == name).unwrap(),
        home.run(&format!("runs show {name} --json")).json(),
        home.run(&format!("resume {name} --json")).json(),
    ];
    for field in ["train_accuracy", "validation_accuracy", "test_accuracy", "settings"] {
        assert!(
            !trained[field].is_null() && others.iter().all(|other| other[field] == trained[field]),
            "{field}"
        );
    }
    assert_eq!(home.run(&format!("eval {name} p.csv --json")).json()["accuracy"], trained["test_accuracy"]);
    let percent = perceptui::text::percent(trained["test_accuracy"].as_f64().unwrap());
    home.run("runs").says(&[&percent]);
    home.run(&format!("runs show {name}")).says(&[&percent]);
    Pty::open(home.command("train p.csv --label sex --paused"), PLAIN).send("4").shows(name).shows(&percent);
}

#[test]
fn the_screen_lists_and_opens_earlier_runs_on_the_same_data_only() {
    let home = Home::new();
    home.write("p.csv", PENGUINS).run("train p.csv --label sex --model logistic --l2 0.125 --seed 3");
    home.run("train p.csv --label species --model logistic");
    home.run("train birds");
    let mut pty = Pty::open(home.command("train p.csv --label sex --model logistic --paused"), PLAIN);
    let screen = pty.send("4").shows("p-1").shows("0.125").shows("Error").screen();
    assert!(!screen.contains("p-2") && !screen.contains("birds"), "{screen}");
    pty.send("j").shows("─ p-1").send("w").shows("Press enter to open it");
    pty.send("\r").shows("logistic · finished").send("q").ends_with(0).shows("saved as p-1");
}
