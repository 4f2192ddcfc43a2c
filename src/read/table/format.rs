//! Knowing a table's format by its first bytes.

#[derive(PartialEq)]
pub enum Format {
    Gzip,
    Zip,
    Workbook,
    Parquet,
    JsonLines,
    Arff,
    Delimited,
    /// Known, but not read: what it is, and what to do.
    Other(String, &'static str),
}

const UNREAD: [(&[u8], &str); 11] = [
    (b"\x93NUMPY", "a NumPy array"),
    (b"\x89HDF", "an HDF5 file"),
    (b"\x80\x04\x95", "a Python pickle"),
    (b"\x80\x05\x95", "a Python pickle"),
    (b"ARROW1\0", "an Arrow or Feather file"),
    (b"$FL2", "an SPSS file"),
    (b"MATLAB 5", "a MATLAB file"),
    (b"<stata_dta>", "a Stata file"),
    (b"<?xml", "an XML file"),
    (b"<!DOCTYPE", "an HTML page"),
    (b"<html", "an HTML page"),
];

fn other(what: &str) -> Format {
    Format::Other(what.to_owned(), "export the table as CSV")
}

impl Format {
    pub fn of(start: &[u8]) -> Self {
        // Text can start with any few letters, so only what cannot be text is looked up.
        let is_binary =
            (start.contains(&0) && !start.starts_with(&[0xff, 0xfe])) || start.starts_with(b"%PDF");
        let unread = UNREAD.iter().find(|(mark, _)| start.starts_with(mark));
        match (start, unread, infer::get(start).filter(|_| is_binary).map(|kind| kind.extension())) {
            ([0x1f, 0x8b, ..], ..) => Self::Gzip,
            ([b'P', b'K', 3, 4, ..], ..) => Self::Zip,
            ([0xd0, 0xcf, 0x11, 0xe0, ..], ..) => Self::Workbook,
            ([b'P', b'A', b'R', b'1', 0x15, ..], ..) => Self::Parquet,
            (_, Some((_, what)), _) => other(what),
            (.., Some(kind @ ("tar" | "bz2" | "xz" | "zst" | "7z" | "rar"))) => {
                Self::Other(format!("a {kind} archive"), "unpack it first")
            }
            (.., Some(kind)) => other(&format!("a {kind} file")),
            _ => Self::of_text(String::from_utf8_lossy(start).trim_start_matches('\u{feff}')),
        }
    }

    fn of_text(text: &str) -> Self {
        let lines = || text.lines().map(str::trim).filter(|line| !line.is_empty());
        let first = lines().next().unwrap_or_default();
        let is_pair = |word: &str| {
            word.split_once(':')
                .is_some_and(|(index, value)| index.parse::<u32>().is_ok() && value.parse::<f64>().is_ok())
        };
        let is_libsvm = |line: &str| {
            let mut words = line.split_whitespace();
            words.next().is_some_and(|label| label.parse::<f64>().is_ok())
                && line.contains(':')
                && words.all(is_pair)
        };
        let keyword =
            lines().find(|line| !line.starts_with('%')).and_then(|line| line.split_whitespace().next());
        let after = |bracket: char| first.strip_prefix(bracket).map(str::trim_start);
        if after('{').is_some_and(|rest| rest.starts_with('"')) {
            Self::JsonLines
        } else if after('{') == Some("")
            || after('[').is_some_and(|rest| rest.is_empty() || rest.starts_with('{'))
        {
            Self::Other("one JSON value".into(), "write one object a line (JSON Lines), or export it as CSV")
        } else if is_libsvm(first) && lines().take(5).all(is_libsvm) {
            other("in the sparse LIBSVM format")
        } else if keyword.map_or(first.starts_with('%'), |word| word.eq_ignore_ascii_case("@relation")) {
            Self::Arff
        } else {
            Self::Delimited
        }
    }
}
