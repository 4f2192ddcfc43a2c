//! The screen, on a pseudo-terminal.

use rustix::process::Signal;

use crate::home::{Home, PATIENCE, PENGUINS};
use crate::pty::{KITTY, PLAIN, Pty, SILENT, SIXEL};

const KITTY_PICTURE: &str = "\x1b_Gf=32,a=T";
const KITTY_ERASURE: &str = "\x1b_Ga=d,d=A";

fn has_braille(pty: &mut Pty) -> bool {
    pty.screen().contains(|character| ('\u{2801}'..='\u{28ff}').contains(&character))
}

#[test]
fn the_demo_shows_both_views_and_leaves_a_summary() {
    let home = Home::new();
    let mut pty = Pty::open(home.command(""), PLAIN);
    pty.shows("Golden Eagle").until("braille", has_braille).shows("birds · logistic · training");
    pty.send("2")
        .shows("clothes ·")
        .shows("predicted")
        .shows("true Ankle boot")
        .send("q")
        .ends_with(0)
        .shows("test accuracy");
    home.run("runs").says(&["no saved runs"]);
}

#[test]
fn a_steered_run_is_saved_and_its_printed_command_repeats_it() {
    let home = Home::new();
    let mut pty = Pty::open(home.command("train xor --paused --out steered"), PLAIN);
    pty.send("n").shows("iteration 1/100").rest().send(".").shows("Update 11").send("+").shows("rate 0.02");
    pty.send(">>>> ")
        .shows("finished")
        .send("m")
        .shows("logistic · finished")
        .send("4k\r")
        .shows("Chose run 1")
        .send("q")
        .ends_with(0)
        .shows("--change 2+20:lr=0.02")
        .shows("saved as xor-1");
    home.run("train xor --change 2+20:lr=0.02 --out headless");
    assert!(home.read("steered") == home.read("headless"));
}

#[test]
fn an_idle_screen_writes_nothing_and_a_resize_redraws_it() {
    let home = Home::new();
    let mut pty = Pty::open(home.command("train birds --paused"), PLAIN);
    let written = pty.shows("paused").rest().output.len();
    assert_eq!(pty.rest().rest().output.len(), written);
    let before = pty.send("?").shows("Anywhere").rest().screen();
    pty.resize(40, 10)
        .shows("needs 60×16")
        .resize(100, 30)
        .until("the same screen", |pty| pty.screen() == before);
}

#[test]
fn each_protocol_prints_its_pictures_and_loses_no_key() {
    let home = Home::new();
    home.photos("p/CLASS/N.jpg", 40);
    for (flag, attributes, start) in
        [("auto", KITTY, KITTY_PICTURE), ("auto", SIXEL, "q\"1;1;"), ("iterm", PLAIN, "\x1b]1337;File")]
    {
        let mut pty = Pty::open(
            home.command(&format!("train p --model logistic --paused --images {flag}")),
            attributes,
        );
        pty.shows("(15 MB download)")
            .rest()
            .send("2")
            .until("a page of pictures", |pty| pty.count(start) == 6);
        pty.send("llllllll\r").shows("9/16").send("1").shows("Cost").rest();
        if attributes == KITTY {
            assert!(
                memchr::memmem::rfind(&pty.output, KITTY_ERASURE.as_bytes())
                    > memchr::memmem::rfind(&pty.output, start.as_bytes())
            );
        }
        pty.send("q").ends_with(0);
    }
}

#[test]
fn a_silent_terminal_gets_blocks_and_a_late_split_reply_is_no_keys() {
    let home = Home::new();
    let mut pty = Pty::open(home.command("train clothes --paused"), SILENT);
    pty.send("2").shows("▀").shows("page 1/");
    for piece in ["\x1b", "_Gi=3", "1;O", "K\x1b", "\\\x1b[?6", "2c"] {
        pty.send(piece);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    pty.until("pictures", |pty| pty.count(KITTY_PICTURE) > 0)
        .shows("test set, unsorted")
        .send("q")
        .ends_with(0);
}

#[test]
fn inside_tmux_nothing_is_asked_that_it_would_misread() {
    let home = Home::new();
    let mut command = home.command("train clothes --paused");
    command.env("TERM", "tmux-256color").env("LC_TERMINAL", "iTerm2");
    let mut pty = Pty::open(command, SIXEL);
    pty.send("2").shows("▀").send("q").ends_with(0);
    assert_eq!(pty.count("\x1b_G") + pty.count("\x1bP") + pty.count("1337"), 0);
}

#[test]
fn poorer_terminals_get_what_they_can_show() {
    let home = Home::new();
    let output = |variable: &str, value: &str, text: &str| {
        let mut command = home.command("train birds --iterations 1");
        command.env(variable, value);
        String::from_utf8(Pty::open(command, PLAIN).shows(text).output.clone()).unwrap()
    };
    assert!(!output("NO_COLOR", "1", "q quit").contains("38;5"));
    assert!(output("COLORTERM", "truecolor", "q quit").matches("38;2").count() > 9);
    let console = output("TERM", "linux", "q quit");
    assert!(console.is_ascii() && !console.contains("38;2"));
    assert!(!output("TERM", "dumb", "repeat with").contains("\x1b[?"));
}

#[test]
fn signals_and_both_kinds_of_hangup_save_the_run() {
    let home = Home::new();
    let endings = [
        (Some(Signal::TERM), true),
        (Some(Signal::INT), true),
        (Some(Signal::HUP), true),
        (None, true),
        (None, false),
    ];
    for (number, (signal, controls)) in (1..).zip(endings) {
        let mut pty = Pty::with_control(home.command("train xor --paused --iterations 9"), PLAIN, controls);
        pty.send("nn").shows("iteration 2/9").rest();
        if let Some(signal) = signal { pty.signal(signal) } else { pty.hang_up() }.ends_with(1);
        home.run(&format!("resume xor-{number} --out resumed")).says(&["at iteration 2/9"]);
    }
    home.run("train xor --iterations 9 --out whole");
    assert!(home.read("resumed") == home.read("whole"));
    Pty::with_control(home.command("train birds --headless --iterations 1000000000"), PLAIN, false)
        .shows("iteration 1/")
        .hang_up()
        .ends_with(1);
    Pty::open(home.command("resume --paused"), PLAIN).shows("birds · perceptron · paused");
}

#[test]
fn a_terminal_that_stops_reading_stops_neither_training_nor_a_signal() {
    let home = Home::new();
    let mut pty = Pty::open(home.command("train clothes --iterations 5 --out model --images kitty"), SILENT);
    pty.shows("clothes").send("2>>>>");
    let deadline = std::time::Instant::now() + PATIENCE;
    let wait_without_reading = |is_so: &mut dyn FnMut() -> bool| {
        while !is_so() {
            assert!(std::time::Instant::now() < deadline);
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
    };
    wait_without_reading(&mut || home.path("model").exists());
    pty.signal(Signal::TERM);
    wait_without_reading(&mut || pty.child.try_wait().unwrap().is_some());
    assert_eq!(pty.child.wait().unwrap().code(), Some(1));
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_the_shell_goes_on() {
    let home = Home::new();
    let mut pty =
        Pty::open(home.shell("set -m; perceptui train birds --paused; echo at the prompt; read; fg"), PLAIN);
    pty.shows("paused").send("\x1a").shows("at the prompt");
    assert!(pty.is_restored());
    pty.send("\n").shows("Golden Eagle").send("+").shows("rate 0.2").send("\x03").ends_with(0);
}

#[test]
#[cfg(debug_assertions)]
fn a_panic_on_any_thread_restores_the_terminal_and_is_shown() {
    let home = Home::new();
    for thread in ["main", "worker", "job", "gallery", "recorder"] {
        let mut command = home.command("");
        command.env("PERCEPTUI_TEST_PANIC", thread);
        Pty::open(command, PLAIN).ends_with(1).shows("asked to panic");
    }
}

#[test]
fn a_piped_table_leaves_the_keyboard_working_and_its_label_is_asked_for() {
    let home = Home::new();
    home.write("p.csv", PENGUINS);
    let mut pty = Pty::open(home.shell("cat p.csv | perceptui train -"), PLAIN);
    pty.shows("is the label?")
        .send("isl\r")
        .shows("label \"island\"")
        .send("\r")
        .shows("Torgersen")
        .send("q")
        .ends_with(0);
}

#[test]
fn the_picker_opens_paths_and_survives_errors_and_write_asks_before_replacing() {
    let home = Home::new();
    home.photos("holiday photos/CLASS/N.png", 5).write("empty/.keep", "").run("train birds --out model");
    let before = home.read("model");
    let mut pty = Pty::open(home.command("train birds --paused"), PLAIN);
    pty.send("dempty\r")
        .shows("no pictures")
        .send("\rdhol\t")
        .shows("holiday photos/red/")
        .send("\r")
        .shows("to train on");
    pty.send("\rwmodel\r").shows("Replace it?").send("n").shows("Left model as it is");
    assert!(home.read("model") == before);
    pty.send("wmodel\ry").shows("Wrote model");
    home.run("eval model 'holiday photos'").says(&["blue"]);
}

#[test]
fn corrections_are_written_at_once_and_applied_by_later_runs() {
    let home = Home::new();
    home.photos("p/train/CLASS/N.png", 15).photos("p/test/CLASS/N.png", 3);
    std::fs::rename(home.path("p/train/red/0.png"), home.path("p/train/blue/misfiled.png")).unwrap();
    let mut pty = Pty::open(home.command("train p"), PLAIN);
    pty.send(">>>>")
        .shows("finished")
        .send("2t")
        .shows("misfiled.png")
        .send("Lr\r")
        .shows("true red (was blue)");
    pty.send("lX").shows("(excluded)").send("u").shows("Took back").send("tX").shows("blue (excluded)");
    let corrections = home.path(".local/state/perceptui/corrections.csv");
    pty.until("both corrections", |_| {
        std::fs::read_to_string(&corrections).is_ok_and(|text| text.contains("0.png"))
    });
    let summary = home.run("train p --json").says(&["1 label changed, 1 sample excluded"]).json();
    assert_eq!((&summary["test_samples"], &summary["uncorrected_test_accuracy"]), (&5.into(), &1.0.into()));
    pty.send("r").shows("5 of 5 right").send("q").ends_with(0);
    assert_eq!(home.run("train p --json --no-corrections").json()["test_samples"], 6);
    home.run("resume p-1 --iterations 999");
    assert!(home.path("p/train/blue/misfiled.png").exists());
}

#[test]
fn unlabelled_photos_are_labelled_into_a_manifest_that_trains() {
    let home = Home::new();
    home.photos("p/CLASS/N.png", 8).photos("new/NCLASS.png", 2).run("train p --out model");
    let mut pty = Pty::open(home.command("review model new"), PLAIN);
    pty.shows("0 of 4 labelled")
        .send("L\rL\rLr\r")
        .shows("3 of 4 labelled")
        .send("q")
        .ends_with(0)
        .shows("new-labels.csv");
    assert_eq!(
        home.read("new-labels.csv"),
        b"file_name,label\nnew/0blue.png,blue\nnew/0red.png,red\nnew/1blue.png,red\n"
    );
    home.run("train new-labels.csv").says(&["blue (1), red (2)"]);
    Pty::open(home.command("review model new"), PLAIN).shows("3 of 4 labelled");
}

#[test]
fn corrections_follow_their_rows_when_a_row_is_added_at_the_top() {
    let home = Home::new();
    let (header, body) = PENGUINS.split_once('\n').unwrap();
    home.write("p.csv", PENGUINS);
    let mut pty = Pty::open(home.command("train p.csv --label species --paused"), PLAIN);
    pty.send("2")
        .shows("Test rows")
        .send("LGen\r")
        .shows("Gentoo (was Adelie)")
        .send("jX")
        .shows("(excluded)")
        .send("q")
        .ends_with(0);
    home.write("p.csv", format!("{header}\nGentoo,Biscoe,50,15,230,5700,male,2008\n{body}"));
    home.run("train p.csv --label species").says(&["1 label changed, 1 sample excluded"]);
}
