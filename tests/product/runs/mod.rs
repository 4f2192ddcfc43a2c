//! Saved runs: signals, resuming, locks, and saves that fail or are killed.

mod handover;
mod listing;
mod out;
mod remote;
mod storage;

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use perceptui::store::runs::{Activity, Runs};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::home::{Home, PATIENCE, PENGUINS, Ran, in_time};

const RUNS: &str = ".local/state/perceptui/runs";
const ENDLESS: &str = "--iterations 1000000000 --json";

/// Starts the command, and returns once it has reported an iteration.
fn training(mut command: Command) -> Child {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut stdout = child.stdout.take().unwrap();
    child.stdout = in_time(Pid::from_child(&child), move || {
        BufReader::new(&mut stdout).read_line(&mut String::new()).ok().map(|_| stdout)
    });
    child
}

fn stop(child: Child, signal: Signal) -> Value {
    kill_process(Pid::from_child(&child), signal).unwrap();
    let ran = Ran::of_child(child);
    assert_eq!(ran.code, Some(1));
    ran.json()
}

#[track_caller]
fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_so() {
        assert!(Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn store(home: &Home) -> Runs {
    Runs { folder: home.path(RUNS) }
}

/// What `runs --json` prints.
fn listed(home: &Home) -> Vec<Value> {
    home.run("runs --json").stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A process that prints nothing, and is killed if a test fails.
struct Background(Child);

impl Background {
    fn start(mut command: Command) -> Self {
        Self(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
    }

    /// Returns once it is known to be training the run of this name.
    fn training(home: &Home, command: Command, name: &str) -> Self {
        let process = Self::start(command);
        until("training", || process.trains(home, name));
        process
    }

    fn trains(&self, home: &Home, name: &str) -> bool {
        let holder = store(home).holder(name).filter(|_| store(home).find(name).is_some());
        holder.is_some_and(|holder| (holder.process, holder.activity) == (self.0.id(), Activity::Training))
    }

    fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    fn code(&mut self) -> Option<i32> {
        until("the end", || self.has_ended());
        self.0.wait().unwrap().code()
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Finishes a stopped run a little further on, and checks it against one that was never interrupted.
#[track_caller]
fn ends_as_if_uninterrupted(home: &Home, name: &str, flags: &str) {
    let iterations = store(home).describe(name).unwrap().progress().0 + 2;
    home.run(&format!("resume {name} --iterations {iterations} --out resumed"));
    home.run(&format!("train {flags} --iterations {iterations} --out whole --no-save"));
    assert!(home.read("resumed") == home.read("whole"));
}

#[test]
fn interrupted_and_resumed_equals_never_interrupted() {
    let home = Home::new();
    home.write("p.csv", PENGUINS).photos("photos/CLASS/N.png", 10).write("elsewhere/.keep", "");
    let runs = [
        (Signal::INT, "p.csv --label sex --hidden 20 --batch 7 --change 2:lr=0.001"),
        (Signal::TERM, "p.csv --label sex --model perceptron"),
        (Signal::HUP, "photos --hidden 3 --optimizer momentum --batch 5"),
        (Signal::INT, "photos --size 12 --conv 4,5 --hidden 6 --augment flip,shift --dropout 0.1 --batch 5"),
    ];
    for (signal, flags) in runs {
        let stopped =
            stop(training(home.command(&format!("train {flags} {ENDLESS} --out unfinished"))), signal);
        assert!(stopped["event"] == "stopped" && !home.path("unfinished").exists());
        let iterations = stopped["iterations"].as_u64().unwrap() + 3;
        Ran::of(
            home.command(&format!("resume --iterations {iterations} --out resumed"))
                .current_dir(home.path("elsewhere")),
        )
        .succeeded();
        home.run(&format!("train {flags} --iterations {iterations} --out whole --no-save"));
        assert!(home.read("elsewhere/resumed") == home.read("whole"), "{flags}");
    }
    assert_eq!(fs::metadata(home.path(RUNS)).unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let home = Home::new();
    let child = training(home.shell("exec nohup perceptui train spiral --iterations 300 --json --out model"));
    kill_process(Pid::from_child(&child), Signal::HUP).unwrap();
    assert!(Ran::of_child(child).code == Some(0) && home.path("model").exists());
}

#[test]
fn changed_or_moved_data_is_named_and_the_model_still_works() {
    let home = Home::new();
    home.write("p.csv", PENGUINS).run("train p.csv --label species").says(&["saved as p-1"]);
    home.write("p.csv", PENGUINS.replace("39.1", "39.2")).refuses("resume", &["has changed", "eval"]);
    fs::rename(home.path("p.csv"), home.path("moved.csv")).unwrap();
    home.refuses("resume p-1", &["no longer at"]);
    assert_eq!(home.run("predict p-1 moved.csv").stdout.lines().count(), 345);
}

#[test]
fn a_live_run_is_locked_and_two_at_once_get_their_own_names() {
    let home = Home::new();
    home.run("train birds");
    let mut live = Background::training(&home, home.command(&format!("resume {ENDLESS}")), "birds-1");
    home.refuses("runs rm birds-1", &["open in another", "runs stop birds-1"]);
    Ran::of(&mut home.shell("for i in 1 2 3 4; do perceptui train birds & done; wait"));
    assert_eq!(listed(&home).len(), 5);
    home.run("runs stop birds-1");
    assert_eq!(live.code(), Some(1));
    home.run("runs rm birds-1");
    assert!(listed(&home).iter().all(|run| run["name"] != "birds-1"));
}

#[test]
fn a_save_that_fails_is_reported_and_harms_nothing() {
    let home = Home::new();
    home.run("train clothes --iterations 1");
    let before = home.read(&format!("{RUNS}/clothes-1.safetensors"));
    Ran::of(&mut home.shell("ulimit -f 8; perceptui resume --iterations 2"))
        .succeeded()
        .says(&["not saved", "finished"]);
    assert!(home.read(&format!("{RUNS}/clothes-1.safetensors")) == before);
    home.write("file", "");
    Ran::of(home.command("train birds --out model").env("HOME", home.path("file")))
        .succeeded()
        .says(&["not saved", "wrote model"]);
}

#[test]
fn a_hundred_kills_during_saving_leave_the_run_whole() {
    let home = Home::new();
    home.run("train birds --hidden 200,200 --batch full --iterations 1");
    let drafts = || {
        fs::read_dir(home.path(RUNS))
            .unwrap()
            .flatten()
            .map(|entry| entry.file_name())
            .filter(|name| name.as_encoded_bytes().ends_with(b"draft"))
            .collect::<Vec<_>>()
    };
    let run = home.path(format!("{RUNS}/birds-1.safetensors"));
    for iterations in 2..102 {
        let old = drafts();
        let mut child = home
            .command(&format!("resume birds-1 --iterations {iterations}"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let deadline = Instant::now() + PATIENCE;
        while child.try_wait().unwrap().is_none() && drafts().iter().all(|draft| old.contains(draft)) {
            assert!(Instant::now() < deadline);
        }
        std::thread::sleep(Duration::from_micros(iterations * iterations / 4));
        child.kill().unwrap();
        child.wait().unwrap();
        perceptui::store::ModelFile::read(&run).unwrap();
    }
    // Whether a kill has left a draft is a matter of luck, so here is one for certain.
    home.write(&format!("{RUNS}/{}left.draft", perceptui::files::draft_prefix(&run)), "half a run");
    assert!(!drafts().is_empty());
    home.run("resume birds-1 --iterations 102");
    assert!(drafts().is_empty());
}
