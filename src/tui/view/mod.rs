//! Drawing, which only reads the app. One file a screen.

mod chrome;
mod cnn;
mod columns;
mod curves;
mod dashboard;
mod diagram;
mod examples;
mod figures;
mod fit;
mod help;
mod network;
mod plot;
mod popup;
mod review;
mod rows;
mod runs;
mod scores;
mod status;
mod threshold;
mod tiles;
mod update;
mod window;

use ratatui::buffer::Buffer;
use ratatui::style::Style;

use self::window::say;

use super::app::{App, geometry};
use super::keymap::View;
use super::terminal::Placement;

const SMALLEST: (u16, u16) = (60, 16);

/// Returns the real pictures to print over the frame.
pub fn draw(app: &App, buffer: &mut Buffer) -> Vec<Placement> {
    let (area, theme) = (buffer.area, app.screen.theme);
    let mut placements = Vec::new();
    if area.width < SMALLEST.0 || area.height < SMALLEST.1 {
        let text =
            format!("perceptui needs {}×{}; this is {}×{}", SMALLEST.0, SMALLEST.1, area.width, area.height);
        say(&text, Style::new(), area, buffer);
    } else {
        let [header, body, status, footer] = geometry::bands(area);
        chrome::header(app, header, buffer);
        status::draw(app, status, buffer);
        chrome::footer(app, footer, buffer);
        match (app.experiment().map(|each| (each, &each.live)), app.view) {
            (None, _) => say(
                if app.popup.is_some() || app.is_waiting() { "" } else { "Press d to open a data set." },
                theme.muted(),
                body,
                buffer,
            ),
            (Some((experiment, _)), View::Review) => placements = review::draw(app, experiment, body, buffer),
            (Some((experiment, _)), View::Network) => {
                placements = network::draw(app, experiment, body, buffer);
            }
            (Some((experiment, _)), View::Threshold) => threshold::draw(app, experiment, body, buffer),
            (Some((experiment, Some(live))), View::Dashboard) => {
                dashboard::draw(app, experiment, live, body, buffer);
            }
            (Some((experiment, Some(live))), View::Runs) => runs::draw(app, experiment, live, body, buffer),
            (Some((_, None)), _) => say(
                "A saved model has no run to show. Press 2 to review it, or 3 for its weights.",
                theme.muted(),
                body,
                buffer,
            ),
        }
        popup::draw(app, body, buffer);
    }
    theme.adapt(buffer);
    placements
}
