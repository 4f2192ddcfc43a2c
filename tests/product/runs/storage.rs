//! The space that runs take, damage to what is stored, and file systems that lack a call.

use super::{RUNS, listed, until};
use crate::home::Home;
use crate::pty::{PLAIN, Pty};

#[test]
fn a_sweep_keeps_the_weights_of_its_three_best_runs_and_leaves_other_runs_alone() {
    let home = Home::new();
    home.run("train spiral --lr 0.0000001 --iterations 1");
    let ranked = home.run("sweep spiral --lr 0.02,0.000001,0.01,0.00001,0.005 --iterations 20 --json").stdout;
    let ranked: Vec<serde_json::Value> =
        ranked.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let all = listed(&home);
    for (rank, swept) in ranked.iter().enumerate() {
        let run = all.iter().find(|run| run["name"] == swept["run"]).unwrap();
        assert_eq!(
            (&run["has_weights"], &run["test_accuracy"]),
            (&(rank < 3).into(), &swept["test_accuracy"])
        );
    }
    assert_eq!(home.run("resume --json").json()["run"], ranked[0]["run"]);
    home.refuses(&format!("eval {} spiral", ranked[4]["run"]), &["has no weights"]);
    home.run("eval spiral-1 spiral");
}

#[test]
fn a_detached_sweep_also_drops_the_weights_of_its_early_leaders() {
    let home = Home::new();
    let mut pty = Pty::open(home.command("train xor --iterations 40 --paused"), PLAIN);
    pty.shows("paused").send("S").until("three runs", |_| listed(&home).len() >= 3).send("D").ends_with(0);
    until("the end", || listed(&home).iter().all(|run| run["pid"].is_null()));
    let all = listed(&home);
    // The three best, and the one that was under way.
    assert!(all.len() >= 10 && all.iter().filter(|run| run["has_weights"] == true).count() <= 4, "{all:?}");
}

#[test]
fn what_a_killed_process_left_is_cleared() {
    let home = Home::new();
    let names = [".gone-1.safetensors.Ab3dEf", "gone-1.lock", "gone-1.live", "gone-1.request"];
    let left = names.map(|name| format!("{RUNS}/{name}")).into_iter().chain([".model.Ab3dEf.draft".into()]);
    left.clone().for_each(|name| _ = home.write(&name, "half"));
    home.write(".model.backup", "the user's own").run("train birds --out model");
    assert!(left.clone().all(|name| !home.path(name).exists()) && home.path(".model.backup").exists());
}

#[test]
fn a_damaged_run_is_named_and_passed_over() {
    let home = Home::new();
    home.run("train birds");
    let whole = home.read(&format!("{RUNS}/birds-1.safetensors"));
    home.write(&format!("{RUNS}/birds-2.safetensors"), &whole[..whole.len() - 3]);
    home.write(&format!("{RUNS}/birds-3.safetensors"), "no run at all");
    home.run("runs").says(&["skipped birds-2", "skipped birds-3", "birds-1  finished"]);
    home.run("resume").says(&["skipped birds-2", "runs rm birds-3", "resuming birds-1"]);
    home.refuses("resume birds-2", &["birds-2", "damaged"]);
    home.refuses("runs rm birds-2 nothing-1", &["no saved run"]);
    home.run("runs rm birds-2 birds-3");
    assert_eq!(listed(&home).len(), 1);
}

#[test]
fn a_damaged_correction_is_named_and_passed_over() {
    let home = Home::new();
    home.write(
        ".local/state/perceptui/corrections.csv",
        "key,name,was,label,line\n0a,a,cat,dog,\n\"0b,cut\n",
    );
    home.run("train birds").says(&["corrections.csv (line 3)", "finished"]);
}

#[cfg(target_os = "linux")]
mod lacking {
    use std::process::Command;

    use super::super::{Background, ENDLESS, RUNS, listed};
    use crate::home::{Home, Ran};

    /// Builds a library in which this call always fails, and gives commands that preload it.
    fn failing<'a>(home: &'a Home, call: &str, error: &str) -> impl Fn(&str) -> Command + 'a {
        home.write(
            "fail.c",
            format!("#include <errno.h>\nint {call}(void) {{ errno = {error}; return -1; }}\n"),
        );
        Ran::of(&mut home.shell("cc -shared -fPIC -o fail.so fail.c")).succeeded();
        |arguments| {
            let mut command = home.command(arguments);
            command.env("LD_PRELOAD", home.path("fail.so"));
            command
        }
    }

    #[test]
    fn without_flock_runs_are_saved_locked_and_taken_over() {
        for error in ["ENOLCK", "ENOSYS"] {
            let home = Home::new();
            let command = failing(&home, "flock", error);
            Ran::of(&mut command("train spiral --iterations 1")).succeeded().says(&["saved as spiral-1"]);
            let resume = || Background::training(&home, command(&format!("resume {ENDLESS}")), "spiral-1");
            let mut first = resume();
            assert!(!home.path(format!("{RUNS}/spiral-1.lock")).exists());
            Ran::of(&mut command("runs rm spiral-1")).says(&["open in another"]);
            let second = resume();
            assert_eq!(first.code(), Some(1));
            // Killed, it leaves its claim behind.
            drop(second);
            Ran::of(&mut command("runs rm spiral-1")).succeeded();
            assert_eq!(perceptui::files::names_in(&home.path(RUNS)).count(), 0);
        }
    }

    #[test]
    fn a_refusal_to_sync_is_no_failure_and_a_failed_sync_is() {
        let home = Home::new();
        Ran::of(&mut failing(&home, "fsync", "ENOTSUP")("train birds --out model")).succeeded();
        assert!(home.path("model").exists() && listed(&home).len() == 1);
        Ran::of(&mut failing(&home, "fsync", "EIO")("train birds --out other")).says(&["was not written"]);
    }
}
