//! Downloads, from a server of the test's own on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use perceptui::download::{Download, sha256};
use perceptui::progress::Progress;

use crate::home::{Home, Ran, large_photo};

const BODY: &str = "the whole of the file";

/// Answers by the first word of the path: `good`, `cut`, `wrong`, or anything else with a 404.
fn serve() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let (status, body) = match request[0].split(['/', ' ']).nth(2) {
                Some("good") => ("200 OK", BODY.to_owned()),
                Some("cut") => ("200 OK", BODY[..5].to_owned()),
                Some("wrong") => ("200 OK", BODY.to_uppercase()),
                _ => ("404 Not Found", BODY.to_owned()),
            };
            let _ = write!(
                stream,
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                BODY.len()
            );
        }
    });
    address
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
    let (home, server) = (Home::new(), serve());
    let urls = ["missing", "cut", "wrong", "good"].map(|path| format!("{server}/{path}")).to_vec();
    Download { urls, path: home.path("cache/file"), sha256: Some(&sha256(BODY.as_bytes())) }
        .ensure(&Progress::default())
        .unwrap();
    assert_eq!((home.read("cache/file"), files_in(&home)), (BODY.into(), 1));
}

#[test]
fn a_failed_download_says_what_to_fetch_and_leaves_nothing() {
    let (home, server) = (Home::new(), serve());
    for (name, path, phrase) in [
        ("mnist", "missing", "404"),
        ("fashion-mnist", "wrong", "damaged"),
        ("mnist", "cut", ".cache/perceptui/mnist/train-images"),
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
    with("HF_HUB_OFFLINE", "1").says(&["--weights"]);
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
