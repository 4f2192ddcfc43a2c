//! `perceptui datasets`: the built-ins, and downloading one.

use anyhow::Result;
use perceptui::read::Builtin;
use strum::VariantArray;

use super::args::DatasetsAction;
use super::{output, watch};

pub fn run(action: Option<DatasetsAction>) -> Result<()> {
    if let Some(DatasetsAction::Fetch { name }) = action {
        let folder = watch::before_training(|progress| name.fetch(progress))?;
        return Ok(output::line(
            folder.map_or(format!("{name} is built in"), |folder| folder.display().to_string()),
        )?);
    }
    let row =
        |builtin: &Builtin| vec![builtin.to_string(), builtin.about().to_owned(), builtin.availability()];
    Ok(output::lines(output::table(&Builtin::VARIANTS.iter().map(row).collect::<Vec<_>>(), 3))?)
}
