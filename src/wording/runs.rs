//! Saved runs in words.

use std::time::SystemTime;

use perceptui::Error;
use perceptui::store::runs::Listed;
use perceptui::text::counted;

/// Its status, which for an unfinished run that a screen has open is `paused`.
pub fn run_state(run: &Listed) -> &'static str {
    match run.status() {
        "stopped" if run.holder.is_some() => "paused",
        status => status,
    }
}

pub fn ago(time: SystemTime) -> String {
    let minutes = time.elapsed().unwrap_or_default().as_secs() as usize / 60;
    match minutes {
        0 => "just now".into(),
        1..60 => format!("{minutes} min ago"),
        60..1440 => format!("{} ago", counted(minutes / 60, "hour")),
        _ => format!("{} ago", counted(minutes / 1440, "day")),
    }
}

pub fn passed_over(name: &str, cause: &Error) -> String {
    format!("skipped {name}: {cause}; `perceptui runs rm {name}` deletes it")
}
