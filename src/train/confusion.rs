//! Counts of true against predicted classes, and the shares that follow from them.

use ndarray::Array2;

/// The 95% Wilson interval of a share.
pub fn interval(right: usize, samples: usize) -> (f64, f64) {
    const Z: f64 = 1.959_964;
    let (count, share) = (samples as f64, right as f64 / samples as f64);
    let half_width = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    let bound = |side: f64| (share + Z * Z / (2.0 * count) + side * half_width) / (1.0 + Z * Z / count);
    (bound(-1.0).max(0.0), bound(1.0).min(1.0))
}

/// Counts with a row for each true class and a column for each predicted one.
#[derive(Clone, Debug, PartialEq)]
pub struct ConfusionMatrix(pub Array2<u32>);

impl ConfusionMatrix {
    pub fn samples(&self) -> usize {
        self.0.sum() as usize
    }

    pub fn right(&self) -> usize {
        self.0.diag().sum() as usize
    }

    pub fn accuracy(&self) -> Option<f64> {
        share(self.right(), self.samples())
    }

    pub fn support(&self, class: usize) -> usize {
        self.0.row(class).sum() as usize
    }

    /// The share of the class that was found.
    pub fn recall(&self, class: usize) -> Option<f64> {
        share(self.0[[class, class]] as usize, self.support(class))
    }

    /// The share of the predictions of the class that were right.
    pub fn precision(&self, class: usize) -> Option<f64> {
        share(self.0[[class, class]] as usize, self.0.column(class).sum() as usize)
    }

    /// The mean recall of the classes that occur.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        let recalls: Vec<f64> = (0..self.0.nrows()).filter_map(|class| self.recall(class)).collect();
        (!recalls.is_empty()).then(|| recalls.iter().sum::<f64>() / recalls.len() as f64)
    }

    /// The classes that have a few samples, but at most half as many as the commonest.
    pub fn rare_classes(&self) -> impl Iterator<Item = usize> {
        let largest = self.baseline().map_or(0, |(class, _)| self.support(class));
        (0..self.0.nrows()).filter(move |&class| (3..=largest / 2).contains(&self.support(class)))
    }

    /// The rare class of which the most samples are missed.
    pub fn rare_class(&self) -> Option<usize> {
        self.rare_classes().max_by_key(|&class| self.support(class) - self.0[[class, class]] as usize)
    }

    /// Pairs of a true and another predicted class with their counts, the largest first.
    pub fn commonest_mistakes(&self, most: usize) -> Vec<((usize, usize), u32)> {
        let cells = self.0.indexed_iter().map(|(cell, &count)| (cell, count));
        let mut mistakes: Vec<_> =
            cells.filter(|&((truth, answer), count)| truth != answer && count > 0).collect();
        mistakes.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        mistakes.truncate(most);
        mistakes
    }

    /// The commonest class, and the accuracy of always answering it.
    pub fn baseline(&self) -> Option<(usize, f64)> {
        let commonest = (0..self.0.nrows()).rev().max_by_key(|&class| self.support(class))?;
        Some((commonest, share(self.support(commonest), self.samples())?))
    }
}

fn share(part: usize, whole: usize) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_wilsons() {
        let (low, high) = interval(109, 200);
        assert!((low - 0.475_78).abs() < 1e-4 && (high - 0.612_53).abs() < 1e-4, "{low} {high}");
    }

    #[test]
    fn a_missed_rare_class_shows_in_balanced_accuracy() {
        let confusion = ConfusionMatrix(ndarray::array![[90, 0, 0], [10, 0, 0], [0, 0, 0]]);
        assert_eq!((confusion.accuracy(), confusion.balanced_accuracy()), (Some(0.9), Some(0.5)));
        assert_eq!((confusion.baseline(), confusion.recall(2)), (Some((0, 0.9)), None));
    }
}
