//! The screens of a cnn.

use super::{Builtin, Driver, ModelKind};

#[test]
fn a_cnn_follows_the_mlp_and_shows_the_maps_of_the_picture_chosen_in_review() {
    let mut driver = Driver::new(Builtin::Clothes, Some(ModelKind::Mlp));
    driver.press("m .").shows(&["clothes · cnn", "· filter "]).press("o").shows(&["filters", "augment"]);
    driver.press("esc 2 right 3").snapshot("feature_maps");
    for (width, height) in [(60, 16), (61, 40), (250, 17), (200, 60)] {
        driver.screen(width, height);
    }
}
