//! `perceptui sweep`: several runs on data that is loaded once, ranked on the validation set.

use std::time::Duration;

use anyhow::{Result, bail};
use perceptui::session::{Checkpointer, Event, Run, Session, SessionOptions, Summary, Sweep};
use perceptui::text::{cost, counted};
use perceptui::train::{Trainer, TrainingData};

use super::headless::{self, Clock};
use super::{args, json, output, summary, train, watch};
use crate::wording::{self, Differences};

/// A search's table shows only its best runs.
const MOST_ROWS: usize = 10;

pub fn run(args: &args::Sweep) -> Result<()> {
    let (mut clock, flags) = (Clock::start(), &args.output);
    let all = args.training.combinations()?;
    // One value fixes a setting for a search only if a search is asked for by its time.
    let is_search = all.len() == 1 && (args.seconds.is_some() || !args.training.names_a_list());
    if !is_search && args.seconds.is_some() {
        return Err(perceptui::Error::Input(
            "a sweep of lists tries every value; leave out --seconds".into(),
        )
        .into());
    }
    let spec = args.data.spec(&all[0])?;
    flags.check()?;
    let training = TrainingData::new(train::load(&spec, &all[0])?);
    clock.loaded();
    let (first, sweep) = if is_search {
        Sweep::search(&all[0], &training.data, Duration::from_secs(args.seconds.unwrap_or(30).into()))?
    } else {
        Sweep::list(&all, &training.data)?
    };
    let trainer = Trainer::new(&training, first, args.training.changes.clone());
    let run = Run::new(trainer, Checkpointer::new(!flags.no_save), None);
    let options =
        SessionOptions { saves: !flags.no_save, out: flags.out.clone(), report_every: Some(u64::MAX) };

    let (mut runs, mut dropped, mut before) = (Vec::new(), 0, 0.0);
    let winner = watch::with_bar(|progress| {
        let total = if is_search { args.seconds.unwrap_or(30).into() } else { all.len() as u64 };
        progress.begin("Sweeping", total, false);
        headless::drive(Session::new(run, Some(sweep), options), |event| {
            if let Event::Swept { summary, was_dropped } = event {
                let [loading, since] = clock.seconds();
                let _ = progress.advance(if is_search { since as u64 - before as u64 } else { 1 });
                let seconds =
                    [loading, ((since - std::mem::replace(&mut before, since)) * 1e6).round() / 1e6];
                dropped += usize::from(was_dropped);
                // A search has one file, which ends up with the winner.
                let name = summary.name.clone().filter(|_| !is_search);
                runs.extend((!was_dropped).then_some((Summary { name, ..*summary }, seconds)));
            }
            true
        })
    });
    if let Some(cause) = headless::interruption(&winner) {
        output::notes(summary::next_steps(&winner));
        bail!("{cause} after {}", counted(runs.len() + dropped, "run"));
    }
    runs.sort_by_key(|(run, _)| {
        (run.number != winner.number, std::cmp::Reverse(run.outcome.rank_key(&run.state)))
    });
    runs[0].0 = winner;
    let winner = &runs[0].0;
    if is_search {
        output::note(format!(
            "tried {}, and dropped {dropped} of them early",
            counted(runs.len() + dropped, "setting")
        ));
    }
    if flags.json {
        for (rank, (summary, seconds)) in (1..).zip(&runs) {
            let mut fields = json::summary(summary, *seconds);
            (fields["rank"], fields["lr"]) = (rank.into(), summary.state.settings.rate.into());
            watch::unless_link_dropped(output::line(fields))?;
        }
        output::notes(summary::next_steps(winner));
    } else {
        let shown: Vec<&Summary> =
            runs.iter().take(if is_search { MOST_ROWS } else { runs.len() }).map(|run| &run.0).collect();
        let lines = output::table(&table(&shown), 1).into_iter().chain([String::new()]);
        watch::unless_link_dropped(output::lines(lines.chain(summary::text(winner))))?;
    }
    summary::check_outcome(winner)
}

/// A header, then a row for each run with the settings in which the runs differ.
fn table(runs: &[&Summary]) -> Vec<Vec<String>> {
    let differences = Differences::of(runs.iter().map(|run| (&run.state, &run.training.data.spec)));
    let flags = &differences.main;
    let row = |(place, Summary { state, outcome, name, training, .. }): (usize, &&Summary)| {
        let score = |value: Option<f64>| {
            value.map_or("-".into(), |value| wording::score(value, training.data.is_regression()))
        };
        let last = if state.diverged { "diverged".into() } else { cost(outcome.train.mean_cost()) };
        let own = flags.iter().map(|flag| differences.value(place, flag).unwrap_or("-").to_owned());
        let figures = [score(outcome.validation_score()), score(Some(outcome.train_score())), last];
        [name.clone().unwrap_or("-".into()), (place + 1).to_string()]
            .into_iter()
            .chain(own)
            .chain(figures)
            .collect()
    };
    let header = ["run", "rank"]
        .iter()
        .chain(flags)
        .chain(&["validation", "train", "cost"])
        .map(ToString::to_string)
        .collect();
    [header].into_iter().chain(runs.iter().enumerate().map(row)).collect()
}
