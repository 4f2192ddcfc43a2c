//! Downloads, from a server of the test's own on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::Path;
use std::sync::{Arc, Mutex};

use perceptui::download::{Check, Download, sha256};
use perceptui::progress::Progress;

use crate::home::{Home, Ran, large_photo};

const BODY: &str = "the whole of the file";

struct Server {
    address: String,
    /// The head of each request, in lower case.
    requests: Arc<Mutex<Vec<String>>>,
}

impl Server {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
                let (head, mut log) = (head.join("\n").to_lowercase(), log.lock().unwrap());
                let _ = stream.write_all(answer(&head, log.len()).as_bytes());
                log.push(head);
            }
        });
        Self { address, requests }
    }

    /// The value of this header in each request so far, or nothing where it was not sent.
    fn saw(&self, header: &str) -> Vec<String> {
        let value = |head: &String| {
            head.lines().find_map(|line| line.strip_prefix(header)).unwrap_or_default().trim().to_owned()
        };
        self.requests.lock().unwrap().iter().map(value).collect()
    }

    /// Downloads from these paths as mirrors, and expects the right file and no draft.
    #[track_caller]
    fn gives_the_file(self, paths: &[&str], token: Option<&str>) -> Self {
        let (home, hash) = (Home::new(), sha256(BODY.as_bytes()));
        let urls = paths.iter().map(|path| format!("{}/{path}", self.address)).collect();
        Download {
            urls,
            path: home.path("cache/file"),
            check: Check::Sha256(&hash),
            token: token.map(Into::into),
        }
        .ensure(&Progress::default())
        .unwrap();
        assert_eq!((home.read("cache/file"), files_in(&home)), (BODY.into(), 1));
        self
    }
}

/// The first word of the path says how the server behaves. `earlier` requests came before this one.
fn answer(head: &str, earlier: usize) -> String {
    let response = |status: &str, body: &str, sent: usize| {
        let (length, body) = (body.len(), &body[..sent.min(body.len())]);
        format!("HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n{body}")
    };
    let whole = |status: &str, body: &str| response(status, body, usize::MAX);
    let from =
        head.split_once("range: bytes=").map(|(_, rest)| rest.split('-').next().unwrap().parse().unwrap());
    let partial = |from: usize, sent| {
        let range = format!("bytes {from}-{}/{}", BODY.len() - 1, BODY.len());
        response(&format!("206 Partial Content\r\nContent-Range: {range}"), &BODY[from..], sent)
    };
    let path: Vec<&str> = head.split(' ').nth(1).unwrap_or_default().split('/').skip(1).collect();
    match (&path[..], from) {
        (["cut", ..], _) => response("200 OK", BODY, 4),
        (["pieces" | "no-ranges" | "wrong-range"], _) if earlier == 0 => response("200 OK", BODY, 4),
        (["pieces"], Some(from)) => partial(from, 4),
        (["wrong-range"], Some(from)) => partial(from + 1, usize::MAX),
        (["busy"], _) if earlier == 0 => whole("429 Too Many Requests\r\nRetry-After: 1", ""),
        (["busy"], _) if earlier == 1 => String::new(),
        (["closed", ..], _) => whole("429 Too Many Requests\r\nRetry-After: 3600", ""),
        (["expired"], _) if head.contains("authorization") => whole("401 Unauthorized", ""),
        (["moved", host], _) => whole(&format!("302 Found\r\nLocation: http://{host}/good"), ""),
        (["good" | "busy" | "expired" | "no-ranges" | "wrong-range", ..], _) => whole("200 OK", BODY),
        (["wrong", ..], _) => whole("200 OK", &BODY.to_uppercase()),
        (["page", ..], _) => whole("200 OK", "\n<!DOCTYPE html><title>Sign in</title>"),
        _ => whole("404 Not Found", BODY),
    }
}

fn serve() -> String {
    Server::start().address
}

/// The program, with `server` as its hub.
fn online(home: &Home, arguments: &str, server: &str) -> std::process::Command {
    let mut command = home.command(arguments);
    command.env_remove("HF_HUB_OFFLINE").env("HF_ENDPOINT", server);
    command
}

fn files_in(home: &Home) -> usize {
    walkdir::WalkDir::new(home.path(""))
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .count()
}

#[test]
fn mirrors_are_tried_in_order_until_one_is_whole() {
    let server = Server::start().gives_the_file(&["missing", "closed", "page", "wrong", "good"], None);
    assert_eq!(server.saw("get").len(), 5, "none of them is worth asking twice");
    Server::start().gives_the_file(&["cut", "good"], None);
}

#[test]
fn a_cut_download_goes_on_from_where_it_was() {
    let ranges = Server::start().gives_the_file(&["pieces"], None).saw("range: bytes=");
    assert_eq!(ranges, ["", "4-", "8-", "12-", "16-", "20-"]);
}

#[test]
fn a_server_that_cannot_resume_is_asked_for_everything() {
    assert_eq!(Server::start().gives_the_file(&["no-ranges"], None).saw("range: bytes="), ["", "4-"]);
    assert_eq!(Server::start().gives_the_file(&["wrong-range"], None).saw("range: bytes="), ["", "4-", ""]);
}

#[test]
fn a_server_that_is_busy_or_hangs_up_is_asked_again() {
    assert_eq!(Server::start().gives_the_file(&["busy"], None).saw("get").len(), 3);
}

#[test]
fn a_file_with_no_hash_is_checked_before_the_next_mirror_is_given_up() {
    let (home, server) = (Home::new(), serve());
    let check =
        |path: &Path| (std::fs::read(path).unwrap() == BODY.as_bytes()).then_some(()).ok_or("no".into());
    let urls = ["page", "wrong", "good"].map(|path| format!("{server}/{path}")).to_vec();
    Download { urls, path: home.path("file"), check: Check::Contents(&check), token: None }
        .ensure(&Progress::default())
        .unwrap();
    assert_eq!(home.text("file"), BODY);
}

#[test]
fn a_token_reaches_no_mirror_and_follows_no_redirect() {
    let tokens =
        |paths: &[&str]| Server::start().gives_the_file(paths, Some("made-up")).saw("authorization:");
    assert_eq!(tokens(&["missing", "good"]), ["bearer made-up", ""]);
    assert_eq!(tokens(&["expired"]), ["bearer made-up", ""]);
    let other = Server::start();
    assert_eq!(tokens(&[&other.address.replace("http:/", "moved")]), ["bearer made-up"]);
    assert_eq!(other.saw("authorization:"), [""]);

    let (home, mirror) = (Home::new(), Server::start());
    home.photos("p/CLASS/N.png", 2);
    Ran::of(online(&home, "train p --features mobilenet", &mirror.address).env("HF_TOKEN", "made-up"));
    assert_eq!(mirror.saw("authorization:"), [""]);
}

#[test]
fn a_failed_download_says_what_to_fetch_and_leaves_nothing() {
    let (home, server) = (Home::new(), serve());
    for (name, path, phrase) in [
        ("mnist", "missing", "404"),
        ("fashion-mnist", "wrong", "damaged"),
        ("mnist", "cut", ".cache/perceptui/mnist/train-images"),
        ("mnist", "closed", "429 Too Many Requests"),
        ("cats-dogs", "page", "a web page came"),
        ("cats-dogs", "good", "cannot unpack"),
    ] {
        let ran = Ran::of(
            home.command(&format!("datasets fetch {name}"))
                .env("PERCEPTUI_MIRROR", format!("{server}/{path}")),
        );
        assert_eq!((ran.says(&[phrase]).code, files_in(&home)), (Some(1), 0));
    }
    home.run("datasets").says(&["12 MB download"]);
}

#[test]
fn the_pretrained_weights_follow_the_hubs_variables_and_are_checked() {
    let (home, server) = (Home::new(), serve());
    home.photos("p/CLASS/N.png", 2).write("weights", BODY);
    let with = |variable: &str, value: &str| {
        Ran::of(online(&home, "train p --features mobilenet", &server).env(variable, value))
    };
    assert_eq!(
        with("HF_ENDPOINT", &format!("{server}/wrong"))
            .says(&["damaged", ".cache/huggingface/hub/models--timm"])
            .code,
        Some(1)
    );
    with("HF_HOME", "elsewhere").says(&["404", "elsewhere/hub/models--timm"]);
    for (variable, value) in [("HF_HOME", "~/hf"), ("HF_HOME", "$HOME/hf"), ("HF_HUB_CACHE", "~/hf/hub")] {
        with(variable, value).says(&[&format!("as {}", home.path("hf/hub/models--timm").display())]);
    }
    assert!(!home.path("~").exists());
    with("HF_HUB_OFFLINE", "1").says(&["--weights"]);
    with("TRANSFORMERS_OFFLINE", "yes").says(&["TRANSFORMERS_OFFLINE is set", "--weights"]);
    home.refuses("train p --features mobilenet --weights weights", &["not the MobileNet weights"]);
    home.refuses("train p --features dinov2 --weights weights", &["not the DINOv2 weights"]);
    home.refuses("train p --features dinov2 --size 64", &["140×140"]);
    assert_eq!(files_in(&home), 5);
}

#[test]
fn auto_reads_photos_as_pixels_if_the_weights_cannot_be_had() {
    const FALLBACK: &str = "read the photos as pixels";
    let (home, server) = (Home::new(), serve());
    home.pictures("p/CLASS/N.png", 5, large_photo).photos("icons/CLASS/N.png", 5).write("weights", BODY);
    let ran = home.run("train p --iterations 1").says(&[FALLBACK, "HF_HUB_OFFLINE", "--features pixels"]);
    assert!(!ran.stdout.contains("--features mobilenet"), "{ran:#?}");
    home.run("train p --model auto --iterations 1").says(&[FALLBACK]);
    Ran::of(&mut online(&home, "train p --iterations 1", &server)).succeeded().says(&[FALLBACK, "404"]);
    // It takes connections, and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let silent_address = format!("http://{}", silent.local_addr().unwrap());
    Ran::of(&mut online(&home, "train p --iterations 1", &silent_address))
        .succeeded()
        .says(&[FALLBACK, "timeout"]);

    home.refuses("train p --weights weights", &["not the MobileNet weights"]);
    for pixels in [
        "icons",
        "p --model logistic",
        "p --hidden 4",
        "p --size 16",
        "p --resample nearest",
        "p --features pixels",
    ] {
        let ran = home.run(&format!("train {pixels} --iterations 1")).says(&["colour pixels"]);
        assert!(!ran.stderr.contains(FALLBACK), "{ran:#?}");
    }
}
