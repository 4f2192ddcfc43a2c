//! How the screen is to behave.

use std::path::PathBuf;

use perceptui::store::runs::Runs;
use strum::{Display, VariantArray};

use super::theme::Theme;

#[derive(Clone)]
pub struct Options {
    pub images: Images,
    pub paused: bool,
    pub ascii: bool,
    pub fps: u32,
    pub threads: usize,
    /// Whether runs that start on the screen are saved.
    pub saves: bool,
    /// The file of label corrections.
    pub corrections: Option<PathBuf>,
    /// Where Runs finds the runs of earlier days.
    pub runs: Option<Runs>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Images {
    Auto,
    Kitty,
    Iterm,
    Sixel,
    Blocks,
    Ascii,
}

impl Images {
    /// The best way to draw a picture out of characters.
    pub fn as_text(theme: Theme) -> Self {
        if theme.has_blocks() { Self::Blocks } else { Self::Ascii }
    }

    /// Whether the terminal draws real pixels, over cells that are left blank.
    pub fn is_graphic(self) -> bool {
        matches!(self, Self::Kitty | Self::Iterm | Self::Sixel)
    }
}
