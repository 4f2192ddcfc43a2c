//! An empty home directory to run the program in, and data to put there.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use image::RgbImage;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

pub const PENGUINS: &str = include_str!("../../data/penguins.csv");
pub const PROGRAM: &str = env!("CARGO_BIN_EXE_perceptui");

/// Only a hang comes near this.
pub const PATIENCE: Duration = Duration::from_mins(2);

/// Waits for `wait`, but kills the process and fails if that takes too long.
#[track_caller]
pub fn in_time<T: Send + 'static>(process: Pid, wait: impl FnOnce() -> T + Send + 'static) -> T {
    let (done, result) = std::sync::mpsc::channel();
    std::thread::spawn(move || done.send(wait()));
    result.recv_timeout(PATIENCE).inspect_err(|_| _ = kill_process(process, Signal::KILL)).expect("it hung")
}

pub struct Home(tempfile::TempDir);

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        Self::of_child(
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap(),
        )
    }

    pub fn of_child(child: Child) -> Self {
        let output = in_time(Pid::from_child(&child), || child.wait_with_output().unwrap());
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    /// The last line of stdout.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(self.stdout.lines().last().unwrap_or_default())
            .unwrap_or_else(|_| panic!("{self:#?}"))
    }

    /// A number in the last line of stdout.
    #[track_caller]
    pub fn figure(&self, name: &str) -> f64 {
        self.json()[name].as_f64().unwrap_or_else(|| panic!("no {name} in {self:#?}"))
    }

    /// A column of the CSV on stdout, without its header.
    pub fn column(&self, place: usize) -> Vec<String> {
        csv::Reader::from_reader(self.stdout.as_bytes())
            .records()
            .map(|row| row.unwrap()[place].to_owned())
            .collect()
    }

    #[track_caller]
    pub fn says(self, phrases: &[&str]) -> Self {
        assert!(
            phrases.iter().all(|phrase| self.stdout.contains(phrase) || self.stderr.contains(phrase)),
            "{phrases:?} {self:#?}"
        );
        self
    }
}

impl Home {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// A table of `count` rows, each made from its number and a seeded generator.
    pub fn table(
        &self,
        name: &str,
        header: &str,
        count: usize,
        mut row: impl FnMut(usize, &mut ChaCha8Rng) -> String,
    ) -> &Self {
        let mut random = ChaCha8Rng::seed_from_u64(xxhash_rust::xxh3::xxh3_64(name.as_bytes()));
        let lines = (!header.is_empty())
            .then(|| header.to_owned())
            .into_iter()
            .chain((0..count).map(|number| row(number, &mut random)));
        self.write(name, lines.map(|line| line + "\n").collect::<String>())
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    #[expect(unsafe_code, reason = "a signal's disposition is set between fork and exec")]
    fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        // Under `nohup` the child would inherit a SIGHUP that is ignored.
        // SAFETY: the closure makes one system call and touches no lock or allocator.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        let path =
            format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command
            .current_dir(&self.0)
            .env_clear()
            .env("HOME", self.0.path())
            .env("PATH", path)
            .env("HF_HUB_OFFLINE", "1")
            .env("TERM", "xterm-256color");
        command
    }

    /// The program with these arguments, split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.isolated(PROGRAM);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = self.isolated("bash");
        command.args(["-c", script]);
        command
    }

    pub fn try_run(&self, arguments: &str) -> Ran {
        Ran::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Ran {
        self.try_run(arguments).succeeded()
    }

    /// Expects exit 2 and a last line with all these phrases.
    #[track_caller]
    pub fn refuses(&self, arguments: &str, phrases: &[&str]) -> Ran {
        let ran = self.try_run(arguments);
        let last = ran.stderr.lines().last().unwrap_or_default();
        assert!(
            ran.code == Some(2) && phrases.iter().all(|phrase| last.contains(phrase)),
            "{arguments}: {phrases:?} {ran:#?}"
        );
        ran
    }

    /// The tensors of a model file, without its header.
    pub fn weights(&self, name: &str) -> Vec<u8> {
        let bytes = self.read(name);
        bytes[8 + u64::from_le_bytes(*bytes.first_chunk().unwrap()) as usize..].to_vec()
    }

    pub fn save(&self, name: &str, picture: &RgbImage) {
        self.write(name, "");
        picture.save(self.path(name)).unwrap();
    }

    /// `count` red and `count` blue photos. `pattern` names them, with `CLASS` and `N` filled in.
    pub fn photos(&self, pattern: &str, count: u64) -> &Self {
        self.pictures(pattern, count, photo)
    }

    /// As [`Self::photos`], each made by `draw`.
    pub fn pictures(&self, pattern: &str, count: u64, draw: fn(bool, u64) -> RgbImage) -> &Self {
        for (class, number) in
            ["red", "blue"].into_iter().flat_map(|class| (0..count).map(move |number| (class, number)))
        {
            let name = pattern.replace("CLASS", class).replace('N', &number.to_string());
            self.save(&name, &draw(class == "red", xxhash_rust::xxh3::xxh3_64(name.as_bytes())));
        }
        self
    }
}

/// A [`photo`] too large to pass for an icon.
pub fn large_photo(is_red: bool, seed: u64) -> RgbImage {
    image::imageops::resize(&photo(is_red, seed), 96, 72, image::imageops::FilterType::Nearest)
}

/// Random patches, with more red or more blue in them.
pub fn photo(is_red: bool, seed: u64) -> RgbImage {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let patches = RgbImage::from_fn(8, 6, |_, _| {
        let (strong, green, weak) =
            (random.random_range(130..255), random.random(), random.random_range(0..120));
        if is_red { [strong, green, weak] } else { [weak, green, strong] }.into()
    });
    RgbImage::from_fn(48, 36, |x, y| *patches.get_pixel(x / 6, y / 6))
}

/// The penguins, with `mm` and `g` typed after two of the measurements.
pub fn penguins_with_units() -> String {
    let typed = |(column, cell): (usize, &str)| match (column, cell.parse::<f64>()) {
        (2, Ok(_)) => format!("{cell}mm"),
        (5, Ok(_)) => format!("{cell} g"),
        _ => cell.to_owned(),
    };
    PENGUINS
        .lines()
        .map(|line| line.split(',').enumerate().map(typed).collect::<Vec<_>>().join(",") + "\n")
        .collect()
}
