//! The keys that steer a run, which work in every view.

use perceptui::dataset::DataSpec;
use perceptui::ladder;
use perceptui::schema::{Features, Task};
use perceptui::session::Command;
use perceptui::text::exact;
use perceptui::train::{Hidden, Hyperparameter, ModelKind, Overrides, Settings};

use super::effect::{Effect, notify};
use super::{Experiment, Form, Popup, Prompt};
use crate::tui::RunRequest;
use crate::tui::keymap::{RunAction, View};
use crate::wording;

/// `loading` is the features that are on their way for this experiment, if any are.
pub fn press(
    experiment: &mut Experiment,
    action: RunAction,
    view: View,
    loading: Option<Features>,
) -> Effect {
    let (data, has_edits) = (experiment.evaluation.data.clone(), !experiment.review.edits.is_empty());
    let Some(live) = &mut experiment.live else {
        return notify("This is a saved model. Press d to open data to train on.");
    };
    let settings = live.settings();
    let effect = match action {
        RunAction::Restart => match start(experiment, (&settings).into(), &data.spec) {
            Effect::None => notify("Restarted from the first weights."),
            other => other,
        },
        RunAction::NextModel => {
            start(experiment, settings.usual_for(settings.model.next(&data.schema)), &data.spec)
        }
        RunAction::Units(_) | RunAction::Layers(_) => match resized(&settings, action, data.schema.task()) {
            Ok(overrides) => {
                let shape = overrides.hidden.as_ref().map_or("none".into(), ToString::to_string);
                match start(experiment, overrides, &data.spec) {
                    Effect::None => notify(format!("Started a new run. Hidden units: {shape}.")),
                    other => other,
                }
            }
            Err(problem) => notify(problem),
        },
        RunAction::Rate(up) if has_edits && !live.is_learning() => start(
            experiment,
            Overrides { rate: Some(ladder::step(settings.rate, up)), ..(&settings).into() },
            &data.spec,
        ),
        RunAction::Settings => Effect::Open(Popup::Form(Box::new(Form::new(settings, data)))),
        RunAction::Sweep if has_edits && live.snapshot.sweep_left == 0 => {
            reload((&settings).into(), &data.spec, true)
        }
        RunAction::Sweep => {
            live.worker.send(Command::Sweep);
            return Effect::None;
        }
        RunAction::Pretrained if !data.has_files() => {
            notify("Pretrained features are for photos. Press d to open a folder of them.")
        }
        RunAction::Pretrained => {
            let shown = data.schema.picture_format().map_or(Features::Pixels, |format| format.features);
            let features = loading.unwrap_or(shown).next();
            if features == shown {
                return Effect::CancelLoading;
            }
            // Only dense layers can read pretrained features.
            let is_kept = matches!(settings.model, ModelKind::Perceptron | ModelKind::Mlp);
            let model = if is_kept { settings.model } else { ModelKind::Logistic };
            reload(settings.usual_for(model), &data.spec.with_features(features), false)
        }
        RunAction::Write => {
            if view == View::Runs && !experiment.runs.choose(live) {
                return notify("That is a saved run. Press enter to open it, and then w.");
            }
            let asked_for = live.snapshot.out.as_ref().map(|path| path.display().to_string());
            Effect::Open(Popup::prompt(Prompt::write(
                asked_for.unwrap_or(format!("{}.safetensors", data.name)),
            )))
        }
        _ => live.control(action).map_or(Effect::None, Effect::Notify),
    };
    match (effect, &experiment.live) {
        // Only the dashboard shows the controls, so elsewhere a key must say what it did.
        (Effect::None, Some(live)) if view != View::Dashboard => {
            let activity = match action {
                RunAction::StepIteration => "one iteration on",
                _ if live.controls.paused => "paused",
                _ => "training",
            };
            notify(format!("{} · rate {} · {activity}", live.settings().model, exact(live.controls.rate)))
        }
        (effect, _) => effect,
    }
}

/// The settings with one hidden layer more or fewer, or one unit more or fewer in each.
fn resized(settings: &Settings, action: RunAction, task: Task) -> Result<Overrides, &'static str> {
    const MOST_LAYERS: usize = 8;
    let mut hidden = settings.hidden.0.clone();
    match (action, hidden.last().copied()) {
        (RunAction::Units(true), None) => hidden.push(1),
        (RunAction::Units(true), _) => hidden.iter_mut().for_each(|units| *units += 1),
        (RunAction::Layers(true), _) if hidden.len() >= MOST_LAYERS => {
            return Err("Press o to type more layers than this.");
        }
        (RunAction::Layers(true), last) => hidden.push(last.unwrap_or(4)),
        (_, None) => return Err("This model has no hidden layer. Press } to add one."),
        (RunAction::Layers(_), _) => drop(hidden.pop()),
        _ => hidden.retain_mut(|units| std::mem::replace(units, *units - 1) > 1),
    }
    match settings.model {
        ModelKind::Cnn if hidden.is_empty() => {
            Err("A cnn keeps one hidden layer. Press m for another model.")
        }
        _ if hidden.is_empty() => Ok(settings.usual_for(ModelKind::one_layer(task))),
        model if model.has_hidden_layers() => {
            Ok(Overrides { hidden: Some(Hidden(hidden)), ..settings.into() })
        }
        _ => Ok(Overrides { hidden: Some(Hidden(hidden)), ..settings.usual_for(ModelKind::Mlp) }),
    }
}

fn reload(overrides: Overrides, spec: &DataSpec, sweeps: bool) -> Effect {
    Effect::Reload {
        request: Box::new(RunRequest { spec: spec.clone(), overrides, ..RunRequest::default() }),
        sweeps,
    }
}

fn is_same_data(experiment: &Experiment, spec: &DataSpec) -> bool {
    *spec == experiment.evaluation.data.spec && experiment.review.edits.is_empty()
}

/// Starts a new run, loading the data again if it or its labels have changed.
fn start(experiment: &mut Experiment, overrides: Overrides, spec: &DataSpec) -> Effect {
    if !is_same_data(experiment, spec) {
        return reload(overrides, spec, false);
    }
    match (overrides.plan(&experiment.evaluation.data), &mut experiment.live) {
        (Ok(plan), Some(live)) => live.start(plan),
        (Err(cause), _) => return notify(wording::error(&cause)),
        _ => {}
    }
    Effect::None
}

/// Applies the form: to the run itself where that can be done, else as a new run.
pub fn apply(experiment: &mut Experiment, overrides: Overrides, spec: &DataSpec) -> Effect {
    let is_same_data = is_same_data(experiment, spec);
    let Some(live) = &mut experiment.live else { return Effect::None };
    let (now, state) = (Overrides::from(&live.settings()), &live.snapshot.run().state);
    if overrides == now && is_same_data {
        return notify("Nothing was changed.");
    }
    let is_same_model =
        Overrides { rate: now.rate, l2: now.l2, iterations: now.iterations, ..overrides.clone() } == now;
    let can_go_on = overrides.iterations >= Some(state.position.shown()) && !state.diverged;
    let only_lengthens = (overrides.rate, overrides.l2) == (now.rate, now.l2);
    if !(is_same_data && is_same_model && can_go_on && (only_lengthens || live.is_learning())) {
        return start(experiment, overrides, spec);
    }
    let changes =
        [(Hyperparameter::Lr, overrides.rate, now.rate), (Hyperparameter::L2, overrides.l2, now.l2)];
    let changes = changes
        .into_iter()
        .filter_map(|(which, new, old)| Some(Command::Change(which, new.filter(|_| new != old)?)));
    let lengthening =
        overrides.iterations.filter(|_| overrides.iterations != now.iterations).map(Command::Iterations);
    changes.chain(lengthening).for_each(|command| live.worker.send(command));
    Effect::None
}
