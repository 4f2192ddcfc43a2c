//! The data sets that have names.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

use super::cats_dogs;
use super::idx::{IdxFile, IdxSet};
use crate::download::{self, Check, Download};
use crate::error::Result;
use crate::files;
use crate::progress::Progress;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Builtin {
    Birds,
    Clothes,
    Penguins,
    Xor,
    Circles,
    Spiral,
    CatsDogs,
    Mnist,
    FashionMnist,
}

const GARMENTS: [&str; 10] =
    ["T-shirt", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"];

const IDX_FILES: [&str; 4] = [
    "train-images-idx3-ubyte.gz",
    "train-labels-idx1-ubyte.gz",
    "t10k-images-idx3-ubyte.gz",
    "t10k-labels-idx1-ubyte.gz",
];

/// Where a set of [`IDX_FILES`] is published, and their SHA-256 hashes.
struct Published {
    mirrors: [&'static str; 2],
    hashes: [&'static str; 4],
}

const MNIST: Published = Published {
    mirrors: [
        "https://ossci-datasets.s3.amazonaws.com/mnist",
        "https://storage.googleapis.com/cvdf-datasets/mnist",
    ],
    hashes: [
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
    ],
};

const FASHION_MNIST: Published = Published {
    mirrors: [
        "https://storage.googleapis.com/tensorflow/tf-keras-datasets",
        "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
    ],
    hashes: [
        "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
        "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
        "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
        "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
    ],
};

impl Builtin {
    pub fn about(self) -> &'static str {
        match self {
            Self::Birds => "eagles and owls by wingspan and weight",
            Self::Clothes => "3,500 small pictures of clothes",
            Self::Penguins => "a table of 344 penguins, 3 species",
            Self::Xor => "four corners that no line separates",
            Self::Circles => "a disc inside a ring",
            Self::Spiral => "two arms wound round each other",
            Self::CatsDogs => "800 photos of cats and dogs",
            Self::Mnist => "70,000 handwritten digits",
            Self::FashionMnist => "70,000 small pictures of clothes",
        }
    }

    pub fn is_generated(self) -> bool {
        matches!(self, Self::Birds | Self::Xor | Self::Circles | Self::Spiral)
    }

    fn download_megabytes(self) -> Option<u32> {
        match self {
            Self::CatsDogs => Some(69),
            Self::Mnist => Some(12),
            Self::FashionMnist => Some(31),
            _ => None,
        }
    }

    fn folder(self) -> Result<PathBuf> {
        Ok(files::cache()?.join(self.to_string()))
    }

    /// Whether it is at hand, in a word or two.
    pub fn availability(self) -> String {
        let Some(megabytes) = self.download_megabytes() else { return "built in".into() };
        let is_whole = |folder: PathBuf| match self {
            Self::CatsDogs => folder.join(cats_dogs::FOLDER).is_dir(),
            _ => IDX_FILES.iter().all(|name| folder.join(name).is_file()),
        };
        if self.folder().is_ok_and(is_whole) {
            "downloaded".into()
        } else {
            format!("{megabytes} MB download")
        }
    }

    /// The folder of a downloaded set, fetching what is missing. `None` for the others.
    pub fn fetch(self, progress: &Progress) -> Result<Option<PathBuf>> {
        let published = match self {
            Self::CatsDogs => return cats_dogs::fetch(&self.folder()?, progress).map(Some),
            Self::Mnist => MNIST,
            Self::FashionMnist => FASHION_MNIST,
            _ => return Ok(None),
        };
        let folder = self.folder()?;
        for (name, hash) in IDX_FILES.into_iter().zip(published.hashes) {
            let urls = download::urls(&published.mirrors, &self.to_string(), name);
            Download { urls, path: folder.join(name), check: Check::Sha256(hash), token: None }
                .ensure(progress)?;
        }
        Ok(Some(folder))
    }

    /// The names of the classes 0, 1 and so on in its IDX files, if they have names.
    pub fn class_names(self) -> &'static [&'static str] {
        if matches!(self, Self::Clothes | Self::FashionMnist) { &GARMENTS } else { &[] }
    }

    pub const PENGUINS: &str = include_str!("../../data/penguins.csv");

    /// The training and the test set of `clothes`.
    pub fn clothes() -> Result<[IdxSet; 2]> {
        let open = |images, labels| IdxSet::new(IdxFile::embedded(images), Some(&IdxFile::embedded(labels)));
        Ok([
            open(
                include_bytes!("../../data/clothes/train-images-idx3-ubyte.gz"),
                include_bytes!("../../data/clothes/train-labels-idx1-ubyte.gz"),
            )?,
            open(
                include_bytes!("../../data/clothes/t10k-images-idx3-ubyte.gz"),
                include_bytes!("../../data/clothes/t10k-labels-idx1-ubyte.gz"),
            )?,
        ])
    }
}
