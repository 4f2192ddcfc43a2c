//! `perceptui review`: the Review screen for a saved model.

use anyhow::Result;
use perceptui::Error;

use perceptui::store::labelling::Labelling;

use super::flags::OutputFlags;
use super::{args, model, train};
use crate::tui::Start;

pub fn run(args: &args::Review) -> Result<()> {
    let output = OutputFlags::default();
    if !output.wants_screen() {
        return Err(Error::Input(
            "review needs a terminal; `perceptui eval` and `perceptui predict` print text".into(),
        )
        .into());
    }
    let model = model::open(&args.inputs.model)?;
    let data = model::load_data(&model, &args.inputs, args.inputs.split)?;
    super::output::notes(crate::wording::notes(&data.notes));
    let needs_labels = data.has_files() && data.test.iter().any(|&sample| data.targets.get(sample).is_none());
    let manifest = args.out.clone().unwrap_or_else(|| format!("{}-labels.csv", data.name).into());
    let labelling = needs_labels.then(|| Labelling::open(&manifest)).transpose()?;
    train::screen(
        vec![Start::Review { model: Box::new(model), data: Box::new(data), labelling }],
        &args.terminal,
        &output,
    )
}
