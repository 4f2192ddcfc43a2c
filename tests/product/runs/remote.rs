//! A terminal that vanishes under SSH.

use std::process::Command;

use super::{ENDLESS, listed, until};
use crate::home::{Home, PENGUINS};
use crate::pty::{PLAIN, Pty};

fn over_ssh(home: &Home, arguments: &str) -> Command {
    let mut command = home.command(arguments);
    command.env("SSH_CONNECTION", "127.0.0.1 50000 127.0.0.1 22");
    command
}

#[test]
fn a_run_and_its_challenger_carry_on_to_the_same_model() {
    let (home, flags) = (Home::new(), "train p.csv --label sex --iterations 4");
    home.write("p.csv", PENGUINS.to_owned() + PENGUINS.split_once('\n').unwrap().1);
    home.run(&format!("{flags} --out whole --no-save")).says(&["Kept the"]);
    for (out, sends_sighup) in [("signalled", true), ("unsignalled", false)] {
        let command = over_ssh(&home, &format!("{flags} --paused --out {out}"));
        Pty::with_control(command, PLAIN, sends_sighup)
            .send("<<< ")
            .shows("· training")
            .hang_up()
            .ends_with(0);
        assert!(home.read(out) == home.read("whole"));
    }
    assert!(listed(&home).iter().all(|run| run["state"] == "finished"));
}

#[test]
fn a_sweep_carries_on_to_its_end() {
    let home = Home::new();
    let mut pty = Pty::open(over_ssh(&home, "train spiral --paused --iterations 60 --out best"), PLAIN);
    pty.shows("paused")
        .send("S")
        .until("the sweep", |pty| ["sweeping", "· finished"].iter().any(|sign| pty.screen().contains(sign)))
        .hang_up()
        .ends_with(0);
    assert!(listed(&home).len() == 10 && home.path("best").exists());
}

#[test]
fn a_paused_run_and_the_untouched_demo_end_at_once() {
    let home = Home::new();
    Pty::open(over_ssh(&home, ""), PLAIN).send("<<<").shows("Speed 0.1").hang_up().ends_with(1);
    assert!(listed(&home).is_empty());
    let mut pty = Pty::open(over_ssh(&home, "train xor --paused --out model"), PLAIN);
    pty.send("n").shows("iteration 1/100").rest().hang_up().ends_with(1);
    assert!(listed(&home)[0]["iteration"] == 1 && !home.path("model").exists());
}

#[test]
fn an_endless_run_outlasts_the_link_until_it_is_stopped() {
    let endless = ENDLESS.replace("--json", "");
    for (flags, sign) in [("--json --report-every 50", "progress"), ("", "· training")] {
        let home = Home::new();
        let mut pty = Pty::open(over_ssh(&home, &format!("train spiral {endless} {flags}")), PLAIN);
        pty.shows(sign).hang_up();
        until("the first save", || !listed(&home).is_empty());
        let iteration = || listed(&home)[0]["iteration"].as_u64().unwrap();
        let seen = iteration();
        until("progress", || iteration() > seen + 100);
        home.run("runs stop spiral-1").says(&["stopped spiral-1"]);
        pty.ends_with(1);
    }
}
