//! Terminals and multiplexers with ways of their own, each played by a pseudo-terminal.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::home::Home;
use crate::pty::{PLAIN, Pty, SIXEL};

const ITERM_PICTURE: &str = "\x1b]1337;File";
const SIXEL_PICTURE: &str = "q\"1;1;";
const KITTY_PICTURE: &str = "\x1b_Gf=32,a=T";
const PASSED_PICTURE: &str = "\x1bPtmux;\x1b\x1b_Ga=T,U=1";
const PLACEHOLDER: &str = "\u{10eeee}";
const TMUX: &str = "\x1bP>|tmux 3.5a\x1b\\\x1b[?1;2;4c";

/// Opens one enlarged picture, which unlike the grid is not drawn in blocks when a busy machine makes the
/// link look slow. The terminal's replies go before the first frame is seen, and so before the keys.
fn review(command: Command, replies: &'static str) -> Pty {
    let mut pty = Pty::open(command, replies);
    pty.shows("paused").send("2\r").shows("heat map");
    pty
}

fn clothes(home: &Home, variables: &[(&str, &str)]) -> Command {
    let mut command = home.command("train clothes --paused");
    command.envs(variables.iter().copied());
    command
}

#[track_caller]
fn shows_only_blocks(mut pty: Pty) -> Pty {
    pty.shows("▀").send("q").ends_with(0);
    for other in [ITERM_PICTURE, SIXEL_PICTURE, KITTY_PICTURE, PASSED_PICTURE, PLACEHOLDER] {
        assert_eq!(pty.count(other), 0, "{other:?}");
    }
    pty
}

#[test]
fn iterm_is_known_by_its_reply_and_not_by_a_variable_that_mosh_passes_on() {
    let home = Home::new();
    shows_only_blocks(review(clothes(&home, &[("LC_TERMINAL", "iTerm2")]), PLAIN));
    review(clothes(&home, &[]), "\x1bP>|iTerm2 3.5.4\x1b\\\x1b_Gi=31;OK\x1b\\\x1b[?62;4c")
        .until("iTerm pictures", |pty| pty.count(ITERM_PICTURE) > 0);
}

#[test]
fn zellij_is_believed_about_sixel_only_from_0_45() {
    let home = Home::new();
    let command = || clothes(&home, &[("LC_TERMINAL", "iTerm2"), ("TERM_PROGRAM", "WezTerm")]);
    shows_only_blocks(review(command(), "\x1bP>|Zellij(4301)\x1b\\\x1b[?62;4c"));
    review(command(), "\x1bP>|Zellij(4500)\x1b\\\x1b[?62;4;52c")
        .until("sixel pictures", |pty| pty.count(SIXEL_PICTURE) > 0);
}

#[test]
fn gnu_screen_gets_256_colours_whatever_it_inherited() {
    let home = Home::new();
    for sign in [("TERM", "screen"), ("STY", "7.pts-1.server")] {
        let pty = shows_only_blocks(review(clothes(&home, &[("COLORTERM", "truecolor"), sign]), PLAIN));
        assert!(pty.count("38;5") > 9 && pty.count("38;2;") == 0 && pty.count("\x1b_G") == 0, "{sign:?}");
    }
}

#[test]
fn the_cell_size_is_asked_again_after_a_resize() {
    let home = Home::new();
    let mut pty = review(clothes(&home, &[]), SIXEL);
    let last_width = |pty: &Pty| -> Option<u32> {
        let output = String::from_utf8_lossy(&pty.output);
        output.rsplit_once(SIXEL_PICTURE)?.1.split_once(';')?.0.parse().ok()
    };
    let before = last_width(pty.until("a picture", |pty| last_width(pty).is_some())).unwrap();
    pty.resize(101, 30)
        .until("the question", |pty| pty.count("\x1b[16t") == 2)
        .send("\x1b[6;40;20t")
        .until("pictures for the larger font", |pty| {
            last_width(pty).is_some_and(|width| width > before * 3 / 2)
        });
}

#[test]
fn pasted_text_and_alt_keys_edit_a_line_and_are_never_commands() {
    let home = Home::new();
    let paste = |text: &str| format!("\x1b[200~{text}\x1b[201~");
    let mut pty = Pty::open(home.command("train xor --paused"), PLAIN);
    pty.shows("paused").send(&paste("nq\r")).send("\x1bq\x1bn").send("w").shows("Write the model to");
    pty.send(&paste("my quick\nfile\n")).send("\x1bb").send("model ").shows("my quick model file");
    pty.send("\x1b\x7f\r").shows("Wrote my quick file").shows("iteration 0/");
    pty.send("o\t").send(&paste("7,7,q")).shows("7,7,q").send("\x03").ends_with(0);
    assert_eq!((pty.count("\x1b[?2004h"), pty.count("\x1b[?2004l")), (1, 1));
}

/// Puts a `tmux` on the path that describes this terminal, and says that it passes everything on.
fn in_tmux(home: &Home, terminal: &str, passthrough: &str) -> Command {
    let script = "#!/bin/sh\nread -r client passthrough < client; echo >> asked\n\
                  echo \"1|$client|256|1|$(($(wc -l < asked)))0000000|0|0|$passthrough|1|0|1|0\"\n";
    if !home.path("bin/tmux").exists() {
        // Copied by another process, since a file that any thread here has open for writing cannot be run.
        home.write("bin/script", script);
        assert!(home.shell("cp bin/script bin/tmux").status().unwrap().success());
        fs::set_permissions(home.path("bin/tmux"), Permissions::from_mode(0o755)).unwrap();
    }
    attach(home, 1, terminal, passthrough);
    let path = format!("{}:{}", home.path("bin").display(), std::env::var("PATH").unwrap());
    clothes(home, &[("TMUX", "made-up"), ("TMUX_PANE", "%3"), ("TERM", "tmux-256color"), ("PATH", &path)])
}

fn attach(home: &Home, process: u32, terminal: &str, passthrough: &str) {
    home.write("next", format!("{process}|{terminal} {passthrough}\n"));
    fs::rename(home.path("next"), home.path("client")).unwrap();
}

/// The numbers of the images that have been sent and not yet freed.
fn held_images(pty: &Pty) -> Vec<String> {
    let mut held = Vec::new();
    for command in String::from_utf8_lossy(&pty.output).split("\x1bPtmux;\x1b\x1b_G").skip(1) {
        let Some((id, _)) = command.split_once(",i=").and_then(|(_, rest)| rest.split_once(',')) else {
            continue;
        };
        held.retain(|each| each != id);
        held.extend(command.starts_with("a=T").then(|| id.to_owned()));
    }
    held
}

#[test]
fn pictures_pass_through_tmux_to_kitty_and_are_freed() {
    let home = Home::new();
    let mut pty = review(in_tmux(&home, "kitty(0.41.1)", "on"), TMUX);
    let is_shown = |pty: &mut Pty| held_images(pty).len() == 1 && pty.screen().contains(PLACEHOLDER);
    let first = held_images(pty.until("a picture", is_shown));
    pty.send("l").shows("2/500").until("the next picture alone", |pty| {
        is_shown(pty) && held_images(pty).iter().all(|id| !first.contains(id))
    });
    pty.send("?")
        .until("a clean popup", |pty| held_images(pty).is_empty() && !pty.screen().contains(PLACEHOLDER));
    let sent = pty.send("\r").until("the picture again", is_shown).count(PASSED_PICTURE);

    attach(&home, 2, "kitty(0.41.1)", "on");
    pty.until("the picture for a new terminal", |pty| pty.count(PASSED_PICTURE) > sent);
    attach(&home, 3, "XTerm(379)", "on");
    pty.shows("▀");
    attach(&home, 4, "ghostty", "all");
    pty.until("pictures again", is_shown).send("q").ends_with(0);
    assert!(held_images(&pty).is_empty());
    assert_eq!(pty.count(KITTY_PICTURE), 0);
}

#[test]
fn tmux_gets_blocks_without_passthrough_or_placeholders() {
    let home = Home::new();
    shows_only_blocks(review(in_tmux(&home, "kitty(0.41.1)", "off"), TMUX));
    shows_only_blocks(review(in_tmux(&home, "kitty(0.26.5)", "on"), TMUX));
    // Something else runs inside tmux, and reads the output first.
    shows_only_blocks(review(in_tmux(&home, "kitty(0.41.1)", "on"), PLAIN));
}
