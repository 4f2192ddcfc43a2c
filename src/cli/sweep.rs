//! `perceptui sweep`: one run for each learning rate, on data that is loaded once.

use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use perceptui::store::{Checkpointer, Summary};
use perceptui::text::{cost, exact, percent};
use perceptui::train::{OPTIMISTIC, Trainer, TrainingData};

use super::headless::{self, Clock};
use super::{args, output, report, train, watch};

pub fn run(args: &args::Sweep) -> Result<()> {
    let mut clock = Clock::start();
    let all_overrides =
        args.lr.iter().map(|&rate| args.training.overrides(Some(rate))).collect::<Result<Vec<_>>>()?;
    let spec = args.data.spec(args.training.seed)?;
    args.output.check()?;
    let training = TrainingData::new(train::load(&spec)?);
    clock.loaded();
    watch::interrupt_on_hangup();

    let mut runs = Vec::new();
    for overrides in all_overrides {
        let before = clock.seconds()[1];
        let mut trainer =
            Trainer::new(&training, overrides.resolve(&training.data)?, args.training.change.clone());
        let mut checkpointer = Checkpointer::new(!args.output.no_save);
        headless::drive(&mut trainer, &mut checkpointer, |_| true);
        let summary = Summary::conclude(trainer, &mut checkpointer);
        output::notes(&summary.problems);
        if watch::interrupted().load(Relaxed) {
            output::notes(report::next_steps(&summary));
            bail!("interrupted at rate {}", exact(summary.state.settings.rate));
        }
        let [loading, since] = clock.seconds();
        runs.push((summary, [loading, ((since - before) * 1e6).round() / 1e6]));
    }
    runs.sort_by_key(|(run, _)| std::cmp::Reverse(run.outcome.rank_key(&run.state)));
    let best = &mut runs[0].0;
    if let Some(path) = &args.output.out {
        best.problems.clear();
        best.deliver(path);
        output::notes(&best.problems);
    }

    if args.output.json {
        for (rank, (summary, seconds)) in (1..).zip(&runs) {
            let mut fields = report::json(summary, *seconds);
            (fields["rank"], fields["lr"]) = (rank.into(), summary.state.settings.rate.into());
            output::line(fields)?;
        }
    } else {
        let header = ["run", "rank", "rate", "test", "train", "cost"].map(String::from).to_vec();
        let rows: Vec<_> = [header]
            .into_iter()
            .chain((1..).zip(&runs).map(|(rank, (summary, _))| row(rank, summary)))
            .collect();
        output::lines(output::table(&rows, 1))?;
    }
    if runs.len() > 1 && !training.data.test.is_empty() {
        output::note(OPTIMISTIC);
    }
    output::notes(report::next_steps(&runs[0].0));
    report::check_outcome(&runs[0].0)
}

fn row(rank: usize, summary: &Summary) -> Vec<String> {
    let Summary { state, outcome, name, .. } = summary;
    let test = outcome.test.confusion.accuracy().map_or("-".into(), percent);
    let last = if state.diverged { "diverged".into() } else { cost(outcome.train.mean_cost()) };
    let name = name.clone().unwrap_or_else(|| "-".into());
    vec![name, rank.to_string(), exact(state.settings.rate), test, percent(outcome.train.accuracy()), last]
}
