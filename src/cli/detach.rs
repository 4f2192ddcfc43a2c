//! Handing a run from the screen to a process in the background.
//!
//! A process with threads cannot safely fork, so the run is saved and a new process resumes it.

use std::io::{Read, Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use perceptui::files;
use perceptui::read::Source;
use perceptui::read::table::TableReader;
use perceptui::session::{OutFile, Summary};
use perceptui::store::runs::{Activity, Runs};

use super::{repeat, watch};

/// Returns once the run is training again, with what to tell the user.
pub fn detach(summary: &Summary) -> Result<Vec<String>> {
    let Some(name) = &summary.name else { bail!("the run could not be saved, so it cannot go on") };
    let (runs, mut errors) = (Runs::of_user()?, files::temporary()?);
    let failed = || format!("{name} is saved, but could not go on in the background");
    let mut child = spawn(name, summary, errors.try_clone()?).with_context(failed)?;
    let is_ready = |child: &Child| {
        runs.holder(name)
            .is_some_and(|holder| holder.process == child.id() && holder.activity != Activity::Loading)
    };
    let ended = watch::with_bar(|progress| {
        progress.begin(format!("Handing {name} over"), 0, false);
        loop {
            match child.try_wait() {
                Ok(None) if !is_ready(&child) => std::thread::sleep(Duration::from_millis(10)),
                ended => return ended,
            }
        }
    })?;
    if ended.is_some_and(|status| !status.success()) {
        let mut text = String::new();
        errors.rewind().and_then(|()| errors.read_to_string(&mut text))?;
        let cause = text.lines().last().unwrap_or("its process was ended");
        bail!("{}: {}", failed(), cause.trim_start_matches("perceptui: "));
    }
    let state = &summary.state;
    let mut lines = vec![format!(
        "{name} goes on in the background from iteration {}/{}",
        state.position.shown(),
        state.settings.iterations
    )];
    lines.extend(owed(summary).map(|path| format!("it writes {} when it finishes", path.display())));
    let pipe =
        if summary.training.data.spec.source == Source::Stdin { ", with its table piped in" } else { "" };
    lines.push(format!("come back with: {}{pipe}", repeat::resume_command(name, None)));
    lines.push(format!("`perceptui runs` shows its progress, and `perceptui runs stop {name}` ends it"));
    Ok(lines)
}

fn owed(summary: &Summary) -> Option<&std::path::Path> {
    if let Some(OutFile::NotWritten(path)) = &summary.out { Some(path) } else { None }
}

#[expect(unsafe_code, reason = "the child must leave the terminal's session between fork and exec")]
fn spawn(name: &str, summary: &Summary, errors: std::fs::File) -> std::io::Result<Child> {
    let spec = &summary.training.data.spec;
    let piped =
        TableReader::piped().filter(|_| spec.source == Source::Stdin || spec.test == Some(Source::Stdin));
    let mut command = Command::new(std::env::current_exe()?);
    command.args(["resume", name, "--headless", "--threads", &rayon::current_num_threads().to_string()]);
    if let Some(path) = owed(summary) {
        command.arg("--out").arg(std::path::absolute(path)?);
    }
    command.stdin(if piped.is_some() { Stdio::piped() } else { Stdio::null() });
    command.stdout(Stdio::null()).stderr(errors);
    // SAFETY: the closure makes one system call and touches no lock or allocator.
    let mut child = unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }.spawn()?;
    if let Some((mut stdin, bytes)) = child.stdin.take().zip(piped) {
        // If the child has ended, its own message says why.
        let _ = stdin.write_all(bytes);
    }
    Ok(child)
}
