//! `perceptui export`: a model as one ONNX file.

use anyhow::Result;
use perceptui::Error;
use perceptui::store::onnx::{self, Exported};
use perceptui::text::some_of;

use super::{args, model, output, watch};

pub fn run(args: &args::Export) -> Result<()> {
    let model = model::open(&args.model)?;
    let table = model.schema.table();
    if let Some(table) = table {
        onnx::check_columns(table).map_err(|problem| {
            let columns = onnx::unsupported_columns(table);
            if columns.len() == table.columns.len() {
                return Error::Input(format!(
                    "{problem}; it has no other columns, so use `perceptui predict`"
                ));
            }
            let list = columns.join(",");
            let list = shlex::try_quote(&list).unwrap_or_default();
            Error::Input(format!("{problem}; train again with --ignore {list}"))
        })?;
    }
    let Exported { inputs, output } = watch::with_bar(|progress| {
        onnx::export(&model, &args.file, args.weights.as_deref().into(), progress)
    })?;
    if let Some(blurred) = table.map(onnx::blurred_columns).filter(|columns| !columns.is_empty()) {
        output::note(format!(
            "The numbers in {} may have more digits than a float32 input holds, so results can differ from \
             those of `perceptui predict`. To avoid that, subtract a constant from them and train again.",
            some_of(blurred, 10)
        ));
    }
    Ok(output::line(format!(
        "wrote {}, with the inputs {} and the output {output}",
        args.file.display(),
        some_of(inputs, 10)
    ))?)
}
