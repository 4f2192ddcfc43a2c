//! `perceptui explain`: which columns matter, or why one row got its prediction.

use anyhow::Result;
use perceptui::Error;
use perceptui::dataset::Dataset;
use perceptui::explain::{Contributions, Effort, Importance};
use perceptui::model::Network;
use perceptui::note::Note;
use perceptui::pipeline::Selection;
use perceptui::text::counted;
use serde_json::json;

use super::{args, model, output, watch};
use crate::wording;

pub fn run(args: &args::Explain) -> Result<()> {
    let model = model::open(&args.inputs.model)?;
    if model.schema.table().is_none() {
        let remedy = "for a picture's heat map, open `perceptui review` and press H";
        return Err(
            Error::Input(format!("this model reads pictures, which have no columns; {remedy}")).into()
        );
    }
    let mut data =
        model::load_data(&model, &args.inputs, args.row.map(|_| Selection::All).or(args.inputs.split))?;
    // One row's explanation scores nothing.
    let is_about_scores = |note: &Note| matches!(note, Note::Scoring { .. } | Note::UnknownClasses { .. });
    data.notes.retain(|note| args.row.is_none() || !is_about_scores(note));
    output::notes(wording::notes(&data.notes));
    output::lines(wording::threshold(&model.network, data.classes()).filter(|_| !args.json))?;
    match args.row {
        Some(line) => row(&model.network, &data, line, args.json),
        None => columns(&model.network, &data, args.json),
    }
}

/// A bar that is as long beside the others as `value` is beside `largest`.
fn bar(value: f64, largest: f64) -> String {
    "#".repeat((24.0 * value / largest.max(f64::MIN_POSITIVE)).round() as usize)
}

/// Rows in aligned columns, each but the header followed by its bar.
fn print_table(rows: &[Vec<String>], words: usize, bars: impl Iterator<Item = String>) -> Result<()> {
    let lines = output::table(rows, words).into_iter().zip([String::new()].into_iter().chain(bars));
    Ok(output::lines(lines.map(|(line, bar)| format!("{line}  {bar}").trim_end().to_owned()))?)
}

fn columns(network: &Network, data: &Dataset, is_json: bool) -> Result<()> {
    if data.test.iter().all(|&sample| data.targets.get(sample).is_none()) {
        let remedy = "give a table with labels, or explain one prediction with --row";
        return Err(Error::Input(format!("{}: nothing in it has a label; {remedy}", data.spec.source)).into());
    }
    let Importance { columns, rows, score } =
        watch::with_bar(|progress| Importance::of(network, data, &data.test, Effort::Full, progress))?;
    let (name, text) =
        (wording::score_name(data.is_regression()), |value| wording::score(value, data.is_regression()));
    if is_json {
        let (key, shuffled) = (name.to_lowercase(), format!("shuffled_{}", name.to_lowercase()));
        let columns: Vec<_> = columns
            .iter()
            .map(|each| json!({"name": each.name, "importance": each.importance, &shuffled: each.shuffled_score}))
            .collect();
        return Ok(output::line(json!({"columns": columns, "samples": rows, key: score}))?);
    }
    output::line(format!("{name} {} on {}", text(score), counted(rows, "row")))?;
    output::line(wording::IMPORTANCE)?;
    output::line("")?;
    let header = vec!["column".into(), format!("{name} if shuffled"), "importance".into()];
    let rows = columns
        .iter()
        .map(|each| vec![each.name.clone(), text(each.shuffled_score), wording::importance(each.importance)]);
    let bars = columns.iter().map(|each| bar(each.importance, columns[0].importance.max(Importance::SLIGHT)));
    print_table(&[header].into_iter().chain(rows).collect::<Vec<_>>(), 1, bars)
}

fn row(network: &Network, data: &Dataset, line: u64, is_json: bool) -> Result<()> {
    let (Some((table, _)), Some(schema)) = (data.samples.table_row(0), data.schema.table()) else {
        unreachable!("the data is a table with rows");
    };
    let row = table.row_at(line).min(table.rows() - 1);
    if table.line(row) != line {
        let (first, last) = (table.line(0), table.line(table.rows() - 1));
        let remedy = format!("give --row a line from {first} to {last}, as `perceptui predict` numbers them");
        return Err(Error::Input(format!("{}: no row begins on line {line}; {remedy}", table.name)).into());
    }
    let found = watch::with_bar(|progress| Contributions::of(network, data, row as u32, progress))?;
    let named = |&(place, contribution): &(usize, f64)| {
        let column = &schema.columns[place];
        (schema.name(column), data.samples.cell(row as u32, column), contribution)
    };
    let (columns, predicted) = (found.columns.iter().map(named), found.prediction.label);
    if is_json {
        let columns: Vec<_> = columns
            .map(|(name, cell, share)| json!({"name": name, "value": cell, "contribution": share}))
            .collect();
        return Ok(output::line(json!({
            "row": line,
            "predicted": predicted.value().map_or_else(|| json!(data.targets.exact(predicted)), |value| json!(value)),
            "prediction": found.value,
            "average": found.average,
            "columns": columns,
        }))?);
    }
    let format = wording::contribution_format(network.loss);
    let truth = data.targets.get(row as u32).map(|label| format!(", true {}", data.brief(label)));
    output::line(format!("line {line}: predicted {}{}", data.brief(predicted), truth.unwrap_or_default()))?;
    output::line(wording::contributions(&found, network.loss, data))?;
    output::line("")?;
    let header = ["column", "value", "contribution"].map(String::from).to_vec();
    let rows = columns.map(|(name, cell, share)| {
        vec![name.into(), perceptui::text::clip(&cell, 40), wording::signed(share, format)]
    });
    let bars = found.columns.iter().map(|(_, share)| {
        bar(share.abs(), found.columns[0].1.abs()).replace('#', if *share < 0.0 { "-" } else { "+" })
    });
    print_table(&[header].into_iter().chain(rows).collect::<Vec<_>>(), 2, bars)
}
