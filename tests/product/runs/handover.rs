//! One process taking a run from another: `resume`, `runs stop` and `D`.

use std::time::Duration;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, kill_process};

use super::{Background, ENDLESS, RUNS, ends_as_if_uninterrupted, listed, store, until};
use crate::home::{Home, PENGUINS};
use crate::pty::{PLAIN, Pty};

const SPIRAL: &str = "spiral --hidden 16";

/// Stops a detached run, even if its test fails.
struct Detached<'a>(&'a Home, &'a str);

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        self.0.try_run(&format!("runs stop {}", self.1));
    }
}

/// Saves one iteration of [`SPIRAL`], and has a process go on with it for ever.
fn endless(home: &Home) -> Background {
    home.run(&format!("train {SPIRAL} --iterations 1"));
    Background::training(home, home.command(&format!("resume {ENDLESS}")), "spiral-1")
}

#[test]
fn the_screen_takes_a_run_over_and_gives_it_up_in_turn() {
    let home = Home::new();
    let mut first = endless(&home);
    until("live progress", || listed(&home)[0]["iteration"].as_u64() > Some(1));
    assert_eq!(
        (&listed(&home)[0]["state"], &listed(&home)[0]["pid"]),
        (&"training".into(), &first.0.id().into())
    );

    let mut pty = Pty::open(home.command("resume --paused"), PLAIN);
    pty.shows("spiral · mlp · paused").rest();
    assert_eq!(first.code(), Some(1));
    until("the pause to be listed", || home.run("runs").stdout.contains("spiral-1  paused"));
    ends_as_if_uninterrupted(&home, "spiral-1", SPIRAL);
    pty.ends_with(0).shows("another perceptui took over spiral-1");
    assert_eq!(perceptui::files::names_in(&home.path(RUNS)).collect::<Vec<_>>(), ["spiral-1.safetensors"]);
}

#[test]
fn of_two_resumes_at_once_one_goes_on() {
    let home = Home::new();
    let mut first = endless(&home);
    let mut both = [(); 2].map(|()| Background::start(home.command("resume spiral-1 --json")));
    assert_eq!(first.code(), Some(1));
    until("one to give way", || both.iter_mut().any(Background::has_ended));
    until("the other to train", || both.iter().any(|each| each.trains(&home, "spiral-1")));
    home.run("runs stop spiral-1").says(&["stopped spiral-1 at iteration", "perceptui resume spiral-1"]);
    assert!(both.iter_mut().all(|each| each.code() > Some(0)));
    ends_as_if_uninterrupted(&home, "spiral-1", SPIRAL);
}

#[test]
fn a_takeover_that_cannot_read_the_data_leaves_the_run_training() {
    let home = Home::new();
    home.write("p.csv", PENGUINS).run("train p.csv --label sex --model logistic --iterations 1");
    let live = Background::training(&home, home.command(&format!("resume {ENDLESS}")), "p-1");
    home.write("p.csv", PENGUINS.replace("39.1", "39.2")).refuses("resume", &["has changed"]);
    assert!(live.trains(&home, "p-1"));
}

#[test]
fn a_process_that_has_a_dead_holders_number_is_left_alone() {
    let home = Home::new();
    let (holder, mut bystander) = (endless(&home), Background::start(home.shell("exec sleep 1000")));
    let (live, number) = (format!("{RUNS}/spiral-1.live"), holder.0.id());
    drop(holder);
    let reused = format!("\"process\":{}", bystander.0.id());
    home.write(&live, home.text(&live).replace(&format!("\"process\":{number}"), &reused));
    assert!(home.text(&live).contains(&reused));
    home.run("runs stop spiral-1").says(&["nothing to stop"]);
    assert!(!bystander.has_ended());
}

#[test]
fn d_gives_the_prompt_back_and_a_piped_table_trains_on() {
    let (home, flags) = (Home::new(), "--label sex --model logistic --iterations 1000000000");
    home.write("p.csv", PENGUINS);
    let _detached = Detached(&home, "stdin-1");
    let script = format!("cat p.csv | perceptui train - {flags} --paused --out model && echo prompt");
    let mut pty = Pty::open(home.shell(&script), PLAIN);
    pty.shows("paused")
        .send("D")
        .ends_with(0)
        .shows("come back with: perceptui resume stdin-1")
        .shows("prompt");
    pty.hang_up();
    until("progress", || listed(&home)[0]["iteration"].as_u64() > Some(1));
    assert_eq!(listed(&home)[0]["state"], "training");
}

#[test]
fn a_detached_run_or_sweep_ends_as_it_would_have_on_the_screen() {
    let home = Home::new();
    home.write("p.csv", PENGUINS.to_owned() + PENGUINS.split_once('\n').unwrap().1);
    for (flags, keys) in [("p.csv --label sex --iterations 3 --no-save", " "), ("xor --iterations 40", "S")] {
        let open = |out: &str| Pty::open(home.command(&format!("train {flags} --paused --out {out}")), PLAIN);
        open("watched").shows("paused").send(">>>>").send(keys).shows("Wrote watched").send("q").ends_with(0);
        open("detached").shows("paused").send("<<<").send(&format!("{keys}D")).ends_with(0);
        until("the end", || listed(&home).iter().all(|run| run["pid"].is_null()));
        assert!(home.read("watched") == home.read("detached"), "{flags}");
    }
}

#[test]
fn a_stopped_sweep_goes_on_and_still_knows_its_earlier_runs() {
    let home = Home::new();
    // The first rate diverges at once, and the second never ends.
    let sweep = home.command(&format!("sweep birds --model logistic --lr 1e38,0.1,0.2 {ENDLESS} --out best"));
    let mut sweep = Background::training(&home, sweep, "birds-2");
    home.run("runs stop birds-2");
    assert_eq!(sweep.code(), Some(1));
    home.run("runs show birds-2").says(&["1 run to follow", "not written yet"]);

    let reached = store(&home).describe("birds-2").unwrap().progress().0;
    let resume = home.command(&format!("resume --iterations {}", reached + 1));
    let mut sweep = Background::training(&home, resume, "birds-3");
    kill_process(Pid::from_child(&sweep.0), Signal::TERM).unwrap();
    assert_eq!(sweep.code(), Some(1));
    let record = store(&home).describe("birds-3").unwrap().record;
    assert_eq!(record.sweep.unwrap().leaders, ["birds-2", "birds-1"]);
}

#[test]
fn a_search_is_listed_by_its_best_run_and_can_be_stopped() {
    let home = Home::new();
    let mut search =
        Background::start(home.command(&format!("sweep spiral --seconds 9999 --patience 0 {ENDLESS}")));
    until("the search to be listed", || {
        store(&home).holder("spiral-1").is_some_and(|holder| holder.activity == super::Activity::Searching)
    });
    home.refuses("resume spiral-1", &["search", "runs stop spiral-1"]);
    home.run("runs stop spiral-1");
    assert_eq!(search.code(), Some(1));
}

#[test]
fn kills_at_random_moments_of_a_takeover_lose_no_save() {
    let (home, mut random) = (Home::new(), ChaCha8Rng::seed_from_u64(1));
    home.run(&format!("train {SPIRAL} --iterations 1"));
    let (resume, mut reached) = (|| home.command(&format!("resume spiral-1 {ENDLESS}")), 1);
    for _ in 0..12 {
        let mut both = vec![Background::training(&home, resume(), "spiral-1"), Background::start(resume())];
        for _ in 0..2 {
            std::thread::sleep(Duration::from_millis(random.random_range(0..300)));
            drop(both.remove(random.random_range(0..both.len())));
        }
        let saved = store(&home).read("spiral-1").unwrap().record.state.position.shown();
        assert!(saved >= std::mem::replace(&mut reached, saved));
    }
    ends_as_if_uninterrupted(&home, "spiral-1", SPIRAL);
}
