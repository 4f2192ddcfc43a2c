//! What `--out` ends up holding.

use rustix::process::Signal;

use super::{ENDLESS, stop, training};
use crate::home::{Home, PENGUINS};
use crate::pty::{PLAIN, Pty};

#[test]
fn a_plain_resume_writes_its_model_and_backs_up_only_an_unrelated_one() {
    let home = Home::new();
    home.run("train xor --out model");
    let unrelated = home.read("model");
    let stopped = stop(training(home.command(&format!("train birds {ENDLESS} --out model"))), Signal::TERM);
    let resume = |more: u64| {
        home.run(&format!("resume birds-1 --iterations {}", stopped["iterations"].as_u64().unwrap() + more))
    };
    resume(1).says(&["wrote", "model.bak"]);
    home.run("eval model birds");
    assert!(home.read("model.bak") == unrelated);

    let shorter = home.read("model");
    resume(2);
    assert!(home.read("model") != shorter && !home.path("model.bak2").exists());

    home.run("train circles --out model").says(&["model.bak2"]);
    let newer = home.read("model");
    resume(3).says(&["has since been given another model"]);
    assert!(home.read("model") == newer && home.read("model.bak") == unrelated);
}

#[test]
fn retraining_after_a_correction_replaces_the_model() {
    let (home, flags) = (Home::new(), "train p.csv --label species --model logistic");
    home.write("p.csv", PENGUINS);
    let mut pty = Pty::open(home.command(&format!("{flags} --out model")), PLAIN);
    pty.send(">>>>").shows("Wrote model");
    let uncorrected = home.read("model");
    pty.send("2").shows("Test rows").send("X").shows("(excluded)").send("r");
    pty.until("the new model", |_| home.read("model") != uncorrected)
        .send("q")
        .ends_with(0)
        .shows("wrote model");
    home.run(&format!("{flags} --out corrected"));
    assert!(home.read("model") == home.read("corrected") && !home.path("model.bak").exists());
}

#[test]
fn a_threshold_moved_after_the_end_is_in_the_model_and_in_the_saved_run() {
    let home = Home::new();
    home.write("p.csv", PENGUINS);
    let mut pty = Pty::open(home.command("train p.csv --label sex --model logistic --out model"), PLAIN);
    pty.send(">>>>").shows("Wrote model").send("5llllq").ends_with(0).shows("wrote model");
    let (judged, run) = (home.run("eval model p.csv --json").json(), home.run("runs show p-1 --json").json());
    assert!(judged["threshold"].as_f64() > Some(0.5), "{judged}");
    assert_eq!(
        (&judged["threshold"], &judged["accuracy"]),
        (&run["settings"]["threshold"], &run["test_accuracy"])
    );
    assert!(!home.path("model.bak").exists());
}
