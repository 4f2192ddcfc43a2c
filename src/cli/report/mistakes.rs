//! The page's worst mistakes, as pictures or as rows.

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::ImageFormat;
use maud::{Markup, html};
use perceptui::dataset::Dataset;
use perceptui::explain::Importance;
use perceptui::model::{Label, Prediction};
use perceptui::read::picture::open_upright;
use perceptui::text::printable;
use rayon::prelude::*;

use super::plot::card;
use super::subject::Subject;
use crate::wording;

const MOST: usize = 12;
const MOST_COLUMNS: usize = 5;

pub fn worst(subject: &Subject, importance: Option<&Importance>) -> Markup {
    let (data, loss) = (subject.data, subject.model.network.loss);
    let error = |prediction: Prediction, truth: Label| Some(prediction.label.value()? - truth.value()?);
    let size = |&(_, prediction, truth): &(u32, Prediction, Label)| {
        error(prediction, truth).map_or(prediction.confidence.into(), f64::abs)
    };
    let mut mistakes: Vec<_> =
        subject.scored().filter(|(_, prediction, truth)| prediction.label != *truth).collect();
    mistakes.sort_by(|one, other| size(other).total_cmp(&size(one)));
    mistakes.truncate(MOST);
    let name = |label| printable(&data.brief(label)).into_owned();
    let detail = |prediction, truth| {
        error(prediction, truth).map_or_else(
            || wording::confidence(loss, prediction),
            |error| wording::signed(error, wording::amount),
        )
    };
    let content = if let Some(table) = data.schema.table() {
        let ranked = importance.iter().flat_map(|importance| &importance.columns).take(MOST_COLUMNS);
        let columns: Vec<_> = ranked.map(|each| &table.columns[each.place]).collect();
        html! {
            table.list {
                thead { tr {
                    th { "row" } th { "true" } th { "predicted" }
                    th { @if data.is_regression() { "error" } @else { "confidence" } }
                    @for column in &columns { th { (printable(table.name(column))) } }
                } }
                tbody { @for &(sample, prediction, truth) in &mistakes { tr {
                    td { (data.samples.name(sample)) } td { (name(truth)) }
                    td.wrong { (name(prediction.label)) } td { (detail(prediction, truth)) }
                    @for column in &columns { td { (perceptui::text::clip(&data.samples.cell(sample, column), 200)) } }
                } } }
            }
        }
    } else {
        let pictures: Vec<_> = mistakes.par_iter().map(|mistake| data_url(data, mistake.0)).collect();
        html! {
            div.pictures { @for (&(sample, prediction, truth), url) in mistakes.iter().zip(pictures) { figure {
                @let file = printable(&data.samples.name(sample)).into_owned();
                img.pixels[!data.has_files()] src=[url] alt=(file);
                figcaption {
                    span.wrong { "predicted " (name(prediction.label)) }
                    span { "true " (name(truth)) }
                    small { (detail(prediction, truth)) " · " (file) }
                }
            } } }
        }
    };
    match (mistakes.is_empty(), data.is_regression()) {
        (true, _) => {
            card("The worst mistakes", "There are none: every prediction is right.", true, &Markup::default())
        }
        (_, true) => card("The worst mistakes", "The largest errors.", true, &content),
        _ => card(
            "The worst mistakes",
            "The wrong answers that the model was surest of. Some may be wrong labels.",
            true,
            &content,
        ),
    }
}

/// The sample's picture, small enough to lie inside the page.
fn data_url(data: &Dataset, sample: u32) -> Option<String> {
    let format = data.schema.picture_format()?;
    let (picture, encoding) = match data.samples.path(sample) {
        Some(path) => (open_upright(path, 400, format.tone).ok()?, ImageFormat::Jpeg),
        None => (data.samples.pixels(sample, format)?, ImageFormat::Png),
    };
    let mut bytes = Cursor::new(Vec::new());
    match encoding {
        ImageFormat::Jpeg => {
            picture.write_with_encoder(image::codecs::jpeg::JpegEncoder::new_with_quality(&mut bytes, 85))
        }
        _ => picture.write_with_encoder(image::codecs::png::PngEncoder::new(&mut bytes)),
    }
    .ok()?;
    Some(format!("data:{};base64,{}", encoding.to_mime_type(), BASE64_STANDARD.encode(bytes.into_inner())))
}
