//! `perceptui runs`: the saved runs, and deleting one.

use anyhow::Result;
use indicatif::HumanDuration;
use perceptui::store::runs::{Listed, Runs};
use perceptui::text::exact;
use perceptui::train::Hyperparameter;

use super::output;
use crate::wording;

/// List the saved runs, or delete one
#[derive(clap::Args)]
#[command(after_help = "Example:\n  perceptui runs rm birds-2")]
pub struct Args {
    #[command(subcommand)]
    action: Option<RunsAction>,
}

#[derive(clap::Subcommand)]
enum RunsAction {
    /// Delete saved runs
    Rm {
        #[arg(required = true, value_name = "RUN")]
        names: Vec<String>,
    },
}

pub fn run(Args { action }: Args) -> Result<()> {
    let runs = Runs::of_user()?;
    if let Some(RunsAction::Rm { names }) = action {
        return Ok(names.iter().try_for_each(|name| runs.open(name)?.remove())?);
    }
    let listed = runs.list();
    if listed.is_empty() {
        output::note("there are no saved runs; `perceptui train` makes one");
        return Ok(());
    }
    output::notes(listed.iter().filter_map(|run| run.record.as_ref().err()));
    let header = ["run", "state", "saved", "model", "iteration", "rate", "test"].map(String::from).to_vec();
    Ok(output::lines(output::table(
        &[header].into_iter().chain(listed.iter().map(row)).collect::<Vec<_>>(),
        4,
    ))?)
}

fn row(run: &Listed) -> Vec<String> {
    let age = format!("{} ago", HumanDuration(run.saved.elapsed().unwrap_or_default()));
    let Ok(record) = &run.record else { return vec![run.name.clone(), "unreadable".into(), age] };
    let state = &record.state;
    vec![
        run.name.clone(),
        if run.is_live { "open" } else { state.status() }.into(),
        age,
        state.settings.model.to_string(),
        format!("{}/{}", state.position.shown(), state.settings.iterations),
        exact(state.current(Hyperparameter::Lr)),
        record.test_score.map_or("-".into(), |score| {
            format!(
                "{}{}",
                if record.is_regression { "RMSE " } else { "" },
                wording::score(score, record.is_regression)
            )
        }),
    ]
}
