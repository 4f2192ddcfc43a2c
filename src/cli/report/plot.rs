//! The page's building blocks: cards, and plots drawn by `plotters` as SVG.

use std::ops::Range;

use anyhow::Result;
use maud::{Markup, PreEscaped, html};
use perceptui::text::printable;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

// Okabe and Ito's palette, as on the screen.
pub const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub const ORANGE: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
pub const GREY: RGBColor = RGBColor(0x8a, 0x93, 0xa0);
const INK: RGBColor = RGBColor(0x3c, 0x46, 0x55);
const GRID: RGBColor = RGBColor(0xe6, 0xe9, 0xee);
const SIZE: (u32, u32) = (560, 380);
/// More points than this would only swell the page.
const MOST_POINTS: usize = 2000;

pub fn card(title: &str, explanation: &str, is_wide: bool, content: &Markup) -> Markup {
    html! { section.wide[is_wide] { h2 { (printable(title)) } p { (printable(explanation)) } (content) } }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Line,
    Dashes,
    Dots,
    /// One large point.
    Marker,
    /// From each point's x to the next one's.
    Bars,
}

pub struct Series {
    /// In the legend, unless it is empty.
    pub name: String,
    pub mark: Mark,
    pub colour: RGBColor,
    pub points: Vec<[f64; 2]>,
}

pub struct Axis<'a> {
    pub name: &'a str,
    pub range: Range<f64>,
    pub format: fn(f64) -> String,
}

fn font() -> TextStyle<'static> {
    ("sans-serif", 18).into_font().color(&INK)
}

/// `plotters` escapes the texts that it draws.
fn svg(size: (u32, u32), draw: impl FnOnce(&DrawingArea<SVGBackend, Shift>) -> Result<()>) -> Result<Markup> {
    let mut text = String::new();
    {
        let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
        draw(&area)?;
        area.present()?;
    }
    Ok(PreEscaped(text))
}

pub fn plot([x, y]: [Axis; 2], all: &[Series]) -> Result<Markup> {
    let drawing = svg(SIZE, |area| {
        let [across, up] = [&x, &y]
            .map(|axis| (axis.format)(axis.range.start).len().max((axis.format)(axis.range.end).len()));
        let mut chart = ChartBuilder::on(area)
            .margin(10)
            .margin_right(24)
            .x_label_area_size(52)
            .y_label_area_size(40 + 9 * up.max(4) as u32)
            .build_cartesian_2d(x.range, y.range)?;
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(font())
            .x_labels((40 / (across + 1)).clamp(3, 7))
            .y_labels(7)
            .x_label_formatter(&|&value| (x.format)(value))
            .y_label_formatter(&|&value| (y.format)(value))
            .x_desc(printable(x.name))
            .y_desc(printable(y.name))
            .draw()?;
        for Series { mark, colour, points, .. } in all {
            let some = points.iter().step_by(points.len().div_ceil(MOST_POINTS).max(1));
            let (some, stroke) = (some.map(|&[x, y]| (x, y)), colour.stroke_width(3));
            let opacity = (12.0 / (points.len().min(MOST_POINTS) as f64).sqrt()).min(0.8);
            let bar = |pair: &[[f64; 2]]| {
                Rectangle::new([(pair[0][0], 0.0), (pair[1][0], pair[0][1])], colour.mix(0.85).filled())
            };
            match mark {
                Mark::Line => chart.draw_series(LineSeries::new(some, stroke)),
                Mark::Dashes => chart.draw_series(DashedLineSeries::new(some, 8, 5, colour.stroke_width(2))),
                Mark::Dots => {
                    chart.draw_series(some.map(|at| Circle::new(at, 3, colour.mix(opacity).filled())))
                }
                Mark::Marker => chart.draw_series(some.map(|at| Circle::new(at, 7, colour.filled()))),
                Mark::Bars => chart.draw_series(points.windows(2).map(bar)),
            }?;
        }
        Ok(())
    })?;
    let swatch = |Series { mark, colour: RGBColor(red, green, blue), .. }: &Series| {
        let shape = match mark {
            Mark::Dashes => "border-top-style:dashed",
            Mark::Marker | Mark::Dots => "width:0;border:6px solid;border-radius:50%",
            _ => "",
        };
        format!("color:rgb({red},{green},{blue});{shape}")
    };
    Ok(html! {
        (drawing)
        p.legend {
            @for series in all.iter().filter(|series| !series.name.is_empty()) {
                span { i style=(swatch(series)) {} (printable(&series.name)) }
            }
        }
    })
}

/// A horizontal bar for each name, with its value and the text for that.
pub fn bars(all: &[(&str, f64, String)]) -> Result<Markup> {
    const PITCH: i32 = 30;
    const MOST_LETTERS: usize = 24;
    let largest = all.iter().map(|bar| bar.1).fold(f64::MIN_POSITIVE, f64::max);
    let longest = all.iter().map(|bar| bar.0.chars().count().min(MOST_LETTERS)).max().unwrap_or(0);
    let left = 24 + 9 * longest as i32;
    svg((SIZE.0, PITCH as u32 * all.len() as u32), |area| {
        for ((name, value, text), row) in all.iter().zip(0..) {
            let length = (f64::from(SIZE.0 as i32 - left - 64) * value.max(0.0) / largest) as i32;
            let (middle, end) = (row * PITCH + PITCH / 2, left + length.max(1));
            let name = perceptui::text::clip(name, MOST_LETTERS);
            area.draw(&Rectangle::new([(left, middle - 10), (end, middle + 10)], BLUE.filled()))?;
            area.draw_text(&name, &font().pos(Pos::new(HPos::Right, VPos::Center)), (left - 8, middle))?;
            area.draw_text(text, &font().pos(Pos::new(HPos::Left, VPos::Center)), (end + 8, middle))?;
        }
        Ok(())
    })
}
