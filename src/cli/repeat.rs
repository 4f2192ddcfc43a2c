//! Commands for the user to paste: the one that repeats a run, and the one that resumes it.

use std::ffi::{OsStr, OsString};
use std::fmt::Write;
use std::path::Path;

use perceptui::dataset::{Auto, DataSpec, Dataset};
use perceptui::read::Source;
use perceptui::text::{exact, is_unprintable};
use perceptui::train::{Overrides, State};

use crate::settings::{self, Values};

/// One word for a POSIX shell. What cannot be shown is written in `$'…'`, byte by byte.
fn quote(word: &OsStr) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_./,:=+".contains(byte);
    match word.to_str().filter(|text| !text.contains(is_unprintable)) {
        Some(text) if !text.is_empty() && !text.starts_with('=') && text.as_bytes().iter().all(is_plain) => {
            text.to_owned()
        }
        Some(text) => shlex::try_quote(text).expect("it has no NUL").into_owned(),
        None => {
            let mut quoted = String::from("$'");
            for byte in word.as_encoded_bytes() {
                let _ = if is_plain(byte) {
                    write!(quoted, "{}", char::from(*byte))
                } else {
                    write!(quoted, "\\{byte:03o}")
                };
            }
            quoted + "'"
        }
    }
}

struct Command(Vec<OsString>);

impl Command {
    fn new(subcommand: &str, subject: impl Into<OsString>) -> Self {
        Self(vec!["perceptui".into(), subcommand.into(), subject.into()])
    }

    fn flag(&mut self, name: &str, value: Option<impl Into<OsString>>) {
        let Some(value) = value.map(Into::<OsString>::into) else { return };
        if value.as_encoded_bytes().starts_with(b"-") {
            self.0.push([format!("--{name}=").into(), value].into_iter().collect());
        } else {
            self.0.extend([format!("--{name}").into(), value]);
        }
    }

    fn shown(&mut self, name: &str, value: Option<impl ToString>) {
        self.flag(name, value.map(|value| value.to_string()));
    }

    fn list(&mut self, name: &str, values: &[impl ToString]) {
        self.flag(
            name,
            (!values.is_empty())
                .then(|| values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")),
        );
    }

    fn switch(&mut self, name: &str, is_on: bool) {
        self.0.extend(is_on.then(|| format!("--{name}").into()));
    }

    fn quoted(&self) -> String {
        self.0.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
    }
}

fn source(source: &Source) -> OsString {
    match source {
        Source::Path(path) if path.as_os_str().as_encoded_bytes().starts_with(b"-") => {
            Path::new(".").join(path).into()
        }
        Source::Path(path) => path.into(),
        Source::Builtin(builtin) => builtin.to_string().into(),
        Source::Stdin => "-".into(),
    }
}

pub fn resume_command(name: &str, out: Option<&Path>) -> String {
    let mut command = Command::new("resume", name);
    command.flag("out", out);
    command.quoted()
}

pub fn train_command(data: &Dataset, state: &State) -> String {
    let (spec, settings) = (&data.spec, &state.settings);
    let mut command = Command::new("train", source(&spec.source));
    data_flags(&mut command, spec);
    // Without it, the model that is named here could settle the label's meaning another way.
    let is_implied = settings.model.task() == spec.columns.likely_task
        || spec.builtin().is_some()
        || data.schema.table().is_none();
    let is_doubtful =
        data.classes().iter().all(|class| class.parse::<f64>().is_ok()) && data.classes().len() != 2;
    command.shown("task", spec.columns.task.or((!is_implied && is_doubtful).then(|| data.schema.task())));

    // The rate and the count are always given, since their defaults follow the other settings.
    let usual = Overrides { model: Some(settings.model), ..Overrides::default() }.resolve(data);
    let usual = usual.map(|usual| settings::describe(&usual)).unwrap_or_default();
    for (setting, value) in settings::describe(settings) {
        let is_usual = usual.iter().any(|(other, usual)| other.flag == setting.flag && *usual == value);
        match setting.values {
            Values::Switch => command.switch(setting.flag, value == "yes"),
            _ if is_usual && !["model", "lr", "iterations"].contains(&setting.flag) => {}
            _ => command.flag(setting.flag, Some(value)),
        }
    }
    for change in &state.changes {
        command.shown("change", Some(change));
    }
    command.quoted()
}

fn data_flags(command: &mut Command, spec: &DataSpec) {
    let DataSpec { columns, split, dialect, pictures, generated, .. } = spec;
    let column = |auto: &Auto| {
        if *auto == Auto::Off { Some("none".to_owned()) } else { auto.column().map(String::from) }
    };
    command.flag("label", columns.label.as_ref());
    command.flag("test", spec.test.as_ref().map(source));
    command.flag("test-share", split.test_share.map(exact));
    command.shown("per-class", split.per_class);
    command.flag("group", column(&split.group));
    command.flag("time", column(&split.time));
    command.shown("scale", spec.scale);
    command.list("ignore", &columns.ignore);
    command.list("use", &columns.keep);
    command.list("categorical", &columns.categorical);
    command.list("text", &columns.text);
    command.list("inputs", &columns.derived);
    command.shown("separator", dialect.separator.map(char::from));
    command.shown("header", dialect.header.map(|has| if has { "yes" } else { "no" }));
    command.shown("decimal", dialect.decimal);
    command.shown("date-order", dialect.date_order);
    command.flag("encoding", dialect.encoding.as_ref());
    command.flag("sheet", dialect.sheet.as_ref());
    command.shown("skip-rows", dialect.skip_rows);
    command.list("names", &dialect.names);
    command.shown("size", pictures.size);
    command.shown("resample", pictures.resample);
    command.shown("features", pictures.features);
    command.flag("weights", pictures.weights.as_ref());
    command.list("classes", &pictures.classes);
    command.flag("noise", generated.noise.map(exact));
    command.shown("draw", generated.draw);
    command.switch("no-corrections", spec.ignores_corrections);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_back_every_word() {
        for word in [
            "plain.csv",
            "my photos",
            "it's $(here) `x` \"y\" !",
            "line\nbreak\x1b[31m",
            "고양이",
            "~",
            "*",
            "",
        ] {
            let script = format!("printf %s {}", quote(word.as_ref()));
            assert!(!script.contains(is_unprintable));
            let echoed = std::process::Command::new("bash").args(["-c", &script]).output().unwrap().stdout;
            assert_eq!(String::from_utf8(echoed).unwrap(), word);
        }
    }
}
